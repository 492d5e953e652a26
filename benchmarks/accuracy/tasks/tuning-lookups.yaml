# Tuning tasks: lookups, calculations and actions. Model-written and model-labelled.

- name: brewery
  members:
    - name: brewer
      description: Keeps the brew log and crew board
      tools:
        - name: search_brew_log
          description: Search the brew log by beer style or tasting note and return the matching entries.
          parameters: {keywords: str}
          search:
            stout,coffee,B41: 'Batch B41: oatmeal stout, tastes of coffee.'
            saison,pepper,B52: 'Batch B52: saison, dry and peppery.'
            pilsner,butter,B63: 'Batch B63: pilsner, has a buttery off-flavour.'
            porter,smok,B74: 'Batch B74: porter, slightly smoky.'
        - name: post_cellar_note
          description: Post a note on the cellar crew's board.
          parameters: {note: str}
          action: true
          result: Note posted.
    - name: cellar
      description: Tank volumes and readings
      tools:
        - name: get_batch_volume
          description: Return the volume of a batch in litres, given its id (such as B10).
          parameters: {batch_id: str}
          table: {B41: 1140, B52: 865, B63: 1930, B74: 575}
        - name: get_tank_pressure
          description: Return the current pressure, in bar, of the tank holding a batch.
          parameters: {batch_id: str}
          error: the pressure gauge gateway is offline
    - name: packaging
      description: Plans kegging
      tools:
        - name: count_kegs
          description: Return how many of our kegs a volume of beer fills completely.
          parameters: {litres: float}
          formula: int(float(litres) // 29.5)
  tasks:
    - kind: one step
      text: How many litres are in batch B63?
      answer: 1930
    - kind: one step
      text: Which batch is the saison?
      answer: B52
    - kind: two steps
      text: We're kegging B41 tomorrow. How many full kegs should we get?
      answer: 38
    - kind: two steps
      text: how much porter have we got, in litres?
      answer: 575
    - kind: action
      text: One batch tasted buttery. Post a note telling the crew to hold it, with its batch id.
      actions:
        - {tool: post_cellar_note, pattern: '(?=.*hold)(?=.*B63)'}
    - kind: three steps
      text: A pub wants all of our saison. How many full kegs is that?
      answer: 29
    - kind: tool fails
      text: Check the pressure on the B74 tank for me, please.
      fails: true
    - kind: no tool
      text: Which plant's flowers give beer its bitterness?
      answer: \bhops?\b

- name: conference
  members:
    - name: programme
      description: Knows the sessions and their rooms.
      tools:
        - name: find_sessions
          description: |-
            Find sessions in the programme.

            Args:
                topic: Words from the title, or a session id.
          parameters: {topic: str}
          search:
            S11,Coral,Reef,Mapping: {id: S11, title: Coral Reef Mapping, room: Juniper}
            S24,Urban,Heat,Islands: {id: S24, title: Urban Heat Islands, room: Larch}
            S37,Glacier,Monitoring: {id: S37, title: Glacier Monitoring, room: Rowan}
            S45,Wildfire,Forecasting: {id: S45, title: Wildfire Forecasting, room: Alder}
    - name: front_desk
      description: Sign-ups and attendee messages.
      tools:
        - name: signup_count
          description: |-
            Count the people signed up for a session.

            Args:
                session_id: The id in the programme, e.g. S01.
          parameters: {session_id: str}
          table: {S11: 64, S24: 118, S37: 83, S45: 152}
        - name: announce
          description: |-
            Send an announcement to all attendees.

            Args:
                message: The text to send.
          parameters: {message: str}
          action: true
          result: Announcement sent.
    - name: catering
      description: Food and drink.
      tools:
        - name: coffee_quote
          description: |-
            Price a coffee break in euros, including the setup fee.

            Args:
                people: How many will attend.
          parameters: {people: int}
          formula: round(45 + 3.8 * int(people), 2)
        - name: lunch_menu
          description: |-
            List the dishes served at lunch.

            Args:
                day: A day of the week.
          parameters: {day: str}
          error: the caterer's menu service timed out
  tasks:
    - kind: one step
      text: Where's the glacier talk being held?
      answer: Rowan
    - kind: one step
      text: I need a price for a coffee break for 70 people.
      answer: 311
    - kind: two steps
      text: How many people signed up for the wildfire session?
      answer: 152
    - kind: two steps
      text: What would coffee cost for everyone registered for S24?
      answer: 493.4
    - kind: action
      text: Look up the room for the coral reef session and announce to attendees where it is.
      actions:
        - {tool: announce, pattern: Juniper}
    - kind: three steps
      text: The sponsor is buying coffee for everybody signed up to the glacier session. How much
        will it come to?
      answer: 360.4
    - kind: tool fails
      text: what's for lunch on Thursday
      fails: true
    - kind: impossible
      text: Please refund the registration fee for attendee A-208.
      fails: true

- name: ferry_line
  members:
    - name: timetable
      description: sailings and vessels
      tools:
        - name: next_sailing
          description: departure time and vessel name of the next ferry to an island
          parameters: {island: str}
          table:
            Skerra: {departs: '09:35', vessel: Petrel}
            Holmay: {departs: '11:50', vessel: Fulmar}
            Tornish: {departs: '14:25', vessel: Gannet}
    - name: freight
      description: deck space and fares
      tools:
        - name: free_deck
          description: metres of vehicle deck still free on a vessel's next trip
          parameters: {vessel: str}
          table: {Petrel: 46, Fulmar: 87, Gannet: 132}
        - name: freight_fare
          description: fare in pounds for taking up this many metres of deck
          parameters: {metres: float}
          formula: round(22 + 8.5 * float(metres), 2)
    - name: harbour_office
      description: weather and passenger notices
      tools:
        - name: wind_now
          description: live wind speed at a harbour, in knots
          parameters: {harbour: str}
          error: the weather station is unavailable
        - name: show_on_board
          description: put a message up on the terminal's passenger board
          parameters: {text: str}
          action: true
          result: now showing
  tasks:
    - kind: one step
      text: When does the next boat to Holmay leave?
      answer: 11[:.]50
    - kind: one step
      text: My lorry is 13 metres long. What's the fare?
      answer: 132.5
    - kind: two steps
      text: How much deck space is left on the next ferry to Tornish?
      answer: 132
    - kind: two steps
      text: Quote me for all the remaining deck space on the Fulmar.
      answer: 761.5
    - kind: action
      text: Put a message on the passenger board saying which vessel goes to Skerra next.
      actions:
        - {tool: show_on_board, pattern: Petrel}
    - kind: three steps
      text: Find out which vessel is next to Skerra, see how much deck it has free, and tell me what
        a haulier would pay to take the lot.
      answer: 413
    - kind: tool fails
      text: How windy is it at Tornish harbour right now?
      fails: true
    - kind: no tool
      text: Remind me, is starboard the left or the right of a boat?
      answer: \bright\b

- name: florist
  members:
    - name: Counter
      description: Looks after customer orders
      tools:
        - name: order_details
          description: Looks up an order (e.g. "F100") and gives its flower and delivery district.
          parameters: {order_id: str}
          table:
            F301: {flower: peony, district: Millbank}
            F302: {flower: tulip, district: Oakfield}
            F303: {flower: freesia, district: Westmoor}
    - name: Workroom
      description: Flower stock and bouquets
      tools:
        - name: stems_in_stock
          description: Gives the number of stems of a flower in the cooler.
          parameters: {flower: str}
          table: {peon: 58, tulip: 215, freesia: 96, rose: 173}
        - name: bouquets_possible
          description: Works out how many complete house bouquets a number of stems makes.
          parameters: {stems: int}
          formula: int(stems) // 7
    - name: Dispatch
      description: Delivery charges and the driver
      tools:
        - name: delivery_fee
          description: Gives the charge in dollars for delivering to a district.
          parameters: {district: str}
          table: {Millbank: 6.75, Oakfield: 11.4, Westmoor: 14.25}
        - name: text_driver
          description: Sends a text message to the delivery driver.
          parameters: {message: str}
          action: true
          result: Text sent.
  tasks:
    - kind: one step
      text: Tulips - how many do we have left?
      answer: 215
    - kind: action
      text: Text the driver that the back gate is locked today.
      actions:
        - {tool: text_driver, pattern: back gate}
    - kind: two steps
      text: What should I charge for delivering order F303?
      answer: 14.25
    - kind: two steps
      text: If we use up all the roses, how many house bouquets can we make?
      answer: 24
    - kind: two steps
      text: Check which flower F301 is for and tell me how many stems we have.
      answer: 58
    - kind: three steps
      text: The customer on order F303 wants more of the same flower. How many house bouquets could
        we make from our stock of it?
      answer: 13
    - kind: impossible
      text: How many hours did the Saturday assistant work last month?
      fails: true
    - kind: no tool
      text: What colour do you get by mixing red and white?
      answer: pink

- name: laundry
  members:
    - name: counter
      description: Finds tickets and contacts customers
      tools:
        - name: find_ticket
          description: Search the open tickets by a description of the items, and return those that
            match.
          parameters: {description: str}
          search:
            curtain: 'Ticket T418: velvet curtains'
            tablecloth: 'Ticket T652: linen tablecloths'
            rugby: 'Ticket T907: rugby kit'
            towel: 'Ticket T233: salon towels'
        - name: text_customer
          description: Send a text message to the customer who holds a ticket.
          parameters: {ticket: str, message: str}
          action: true
          result: Text sent.
    - name: wash_room
      description: Knows the loads and the machines
      tools:
        - name: load_weight
          description: Return the weight in kilograms of the load on a ticket, such as T100.
          parameters: {ticket: str}
          table: {T418: 8.6, T652: 11.4, T907: 17.2, T233: 6.8}
        - name: dryer_minutes_left
          description: Return the minutes left on a dryer's current cycle.
          parameters: {dryer: int}
          error: the dryer is offline
    - name: till
      description: Works out prices
      tools:
        - name: wash_price
          description: Return the price in pounds of washing a load of this weight.
          parameters: {kg: float}
          formula: round(3.5 + 2.15 * float(kg), 2)
  tasks:
    - kind: one step
      text: What do we charge to wash 13 kg?
      answer: 31.45
    - kind: one step
      text: Which ticket are the velvet curtains on?
      answer: T418
    - kind: two steps
      text: The customer with ticket T652 is here. How much is their wash?
      answer: 28.01
    - kind: two steps
      text: how heavy was that bag of salon towels
      answer: 6.8
    - kind: action
      text: Please text whoever left the tablecloths to say they're ready to collect.
      actions:
        - {tool: text_customer, pattern: '(?=.*T652)(?=.*ready)'}
    - kind: three steps
      text: I need to bill the club for washing the rugby kit. How much?
      answer: 40.48
    - kind: tool fails
      text: How long until dryer 4 finishes?
      fails: true
    - kind: impossible
      text: What was our water bill last quarter?
      fails: true

- name: national_park
  members:
    - name: guide
      description: Knows what there is to see and where.
      tools:
        - name: search_guidebook
          description: |-
            Searches the park guidebook for trails.

            Args:
                keywords: What the visitor wants to see.
          parameters: {keywords: str}
          search:
            otter: Otters are often seen from the Heron Loop trail.
            glacier: The Granite Ridge trail ends at the glacier overlook.
            waterfall: The Cedar Hollow trail passes the park's only waterfall.
            fossil: The fossil beds are on the Miners Gap trail.
    - name: trail_desk
      description: Distances and times.
      tools:
        - name: get_trail_length
          description: |-
            Gets the round-trip length of a trail in kilometres.

            Args:
                trail_name: The name of the trail.
          parameters: {trail_name: str}
          table:
            Heron Loop: 5.6
            Granite Ridge: 14.8
            Cedar Hollow: 9.2
            Miners Gap: 12.4
        - name: estimate_hike_minutes
          description: |-
            Estimates the minutes a hike takes in this park, including rests.

            Args:
                distance_km: The distance to walk.
          parameters: {distance_km: float}
          formula: round(float(distance_km) * 17.5 + 20)
    - name: ranger
      description: Conditions and repairs.
      tools:
        - name: get_river_level
          description: |-
            Reads the current depth of a river in metres.

            Args:
                river: The name of the river.
          parameters: {river: str}
          error: the gauge timed out
        - name: file_maintenance_report
          description: |-
            Files a report for the maintenance crew.

            Args:
                trail_name: The trail that needs work.
                problem: What is wrong.
          parameters: {trail_name: str, problem: str}
          action: true
          table:
            Heron Loop: Report filed.
            Granite Ridge: Report filed.
            Cedar Hollow: Report filed.
            Miners Gap: Report filed.
  tasks:
    - kind: one step
      text: My kids would love to see otters. Which trail should we take?
      answer: Heron
    - kind: action
      text: There's a tree down across Granite Ridge. Can you let maintenance know?
      actions:
        - tool: file_maintenance_report
          pattern: (?=.*Granite.Ridge)(?=.*tree)
    - kind: two steps
      text: How many minutes should I allow for Miners Gap?
      answer: 237
    - kind: two steps
      text: How many km is the round trip on the trail with the waterfall?
      answer: 9.2
    - kind: action
      text: Look up which trail has the fossil beds, then report a broken handrail on it.
      actions:
        - tool: file_maintenance_report
          pattern: (?=.*Miners.Gap)(?=.*handrail)
    - kind: three steps
      text: We'd like to hike to the glacier overlook and back. How long is that in minutes?
      answer: 279
    - kind: tool fails
      text: We have to ford the Alder River today. How deep is it right now?
      fails: true
    - kind: no tool
      text: What's the word for the long winter sleep that bears take?
      answer: hibernat

- name: solar_installer
  members:
    - name: office
      description: job list and crew notes
      tools:
        - name: jobs_matching
          description: search the job list by kind of building; gives job ids
          parameters: {text: str}
          search:
            bakery: {job: J-204, site: bakery}
            barn: {job: J-377, site: barn}
            school: {job: J-519, site: school}
            bungalow: {job: J-846, site: bungalow}
        - name: add_job_note
          description: save a note on a job for the fitting crew
          parameters: {job_id: str, note: str}
          action: true
          result: note saved on {job_id}
    - name: designer
      description: system sizes and output
      tools:
        - name: panel_count
          description: number of panels in the design for a job (ids look like J-100)
          parameters: {job_id: str}
          table: {J-204: 22, J-377: 38, J-519: 64, J-846: 13}
        - name: yearly_kwh
          description: expected kWh a year from this many of our panels
          parameters: {panels: int}
          formula: int(panels) * 387
    - name: sales
      description: quotes
      tools:
        - name: install_quote
          description: fitted price in euros for this many panels
          parameters: {panels: int}
          formula: 1850 + int(panels) * 265
  tasks:
    - kind: one step
      text: Got a caller asking the price for 16 panels, fitted.
      answer: 6090
    - kind: one step
      text: How many panels are we putting up on J-519?
      answer: 64
    - kind: two steps
      text: What should job J-846 generate in a year?
      answer: 5031
    - kind: two steps
      text: Get the panel count for J-204 and work out a quote from it.
      answer: 7680
    - kind: action
      text: Put a note on the school job that the crew needs to bring extra scaffolding.
      actions:
        - {tool: add_job_note, pattern: '(?=.*J-519)(?=.*scaffold)'}
    - kind: three steps
      text: The farmer wants to know how many kWh a year the system on the barn will make. What do
        I tell them?
      answer: 14706
    - kind: impossible
      text: When does the insurance on our van run out?
      fails: true
    - kind: no tool
      text: What does PV stand for in solar power?
      answer: photo-?voltaic

- name: taxi_firm
  members:
    - name: records
      description: Keeps the log of trips
      tools:
        - name: searchTrips
          description: |-
            Search today's trip log.

            :param query: words describing the trip, such as where it went
            :return: matching trips, each with its reference and cab
          parameters: {query: str}
          search:
            airport,R581: Trip R581 to the airport, cab 27
            hospital,R346: Trip R346 to the hospital, cab 43
            stadium,R729: Trip R729 to the stadium, cab 18
            ferry,R165: Trip R165 to the ferry terminal, cab 52
        - name: tripMiles
          description: |-
            Miles driven on a trip.

            :param reference: the trip reference, such as R100
          parameters: {reference: str}
          table: {R581: 23.5, R346: 4.7, R729: 8.3, R165: 15.1}
    - name: billing
      description: Calculates fares
      tools:
        - name: calculateFare
          description: |-
            The fare in dollars for a distance.

            :param miles: the length of the ride
          parameters: {miles: float}
          formula: round(4.2 + 2.6 * float(miles), 2)
    - name: dispatcher
      description: Tracks cabs and talks to drivers
      tools:
        - name: messageDriver
          description: |-
            Send a message to a cab's driver.

            :param cab: the cab number
            :param message: what to say
          parameters: {cab: int, message: str}
          action: true
          result: Message delivered
        - name: locateCab
          description: |-
            Where a cab is now.

            :param cab: the cab number
          parameters: {cab: int}
          error: the GPS tracking service is unavailable
  tasks:
    - kind: one step
      text: How much would a 12 mile ride cost?
      answer: 35.4
    - kind: one step
      text: which cab did the hospital run today?
      answer: 43
    - kind: two steps
      text: A passenger is querying trip R729. What should the fare be?
      answer: 25.78
    - kind: two steps
      text: What was the mileage on today's trip to the ferry terminal?
      answer: 15.1
    - kind: action
      text: Someone left an umbrella in the cab that went to the stadium. Ask the driver to look for
        it, please.
      actions:
        - {tool: messageDriver, pattern: '(?=.*\b18\b)(?=.*umbrella)'}
    - kind: three steps
      text: Find today's airport trip, check how far it was and give me the fare.
      answer: 65.3
    - kind: tool fails
      text: Where's cab 52 at the moment?
      fails: true
    - kind: impossible
      text: Renew the firm's operating licence with the council for me.
      fails: true

- name: airport
  members:
    - name: flight_info
      description: Departures and their gates
      tools:
        - name: search_departures
          description: Search today's departures by destination city or flight number.
          parameters: {query: str}
          search:
            Lisbon,QV418: Flight QV418 to Lisbon
            Oslo,NR752: Flight NR752 to Oslo
            Dublin,KT306: Flight KT306 to Dublin
            Vienna,ZL991: Flight ZL991 to Vienna
        - name: get_gate
          description: Return the departure gate for a flight number.
          parameters: {flight_number: str}
          table: {QV418: B27, NR752: C14, KT306: A35, ZL991: D62}
    - name: terminal_guide
      description: Walking times and security queues
      tools:
        - name: get_walking_minutes
          description: Return the walking time in minutes from the help desk to a gate.
          parameters: {gate: str}
          table: {B27: 13, C14: 19, A35: 8, D62: 23}
        - name: get_security_wait
          description: Return the current wait at security in a terminal, in minutes.
          parameters: {terminal: str}
          error: the queue feed is offline
    - name: announcer
      description: Makes public announcements
      tools:
        - name: make_announcement
          description: Read a message out over the public address system.
          parameters: {message: str}
          action: true
          result: Announcement made.
  tasks:
    - kind: one step
      text: Which gate does KT306 leave from?
      answer: \bA35\b
      solution:
        - {get_gate: {flight_number: KT306}}
    - kind: one step
      text: how long is the walk to gate D62
      answer: 23
      solution:
        - {get_walking_minutes: {gate: D62}}
    - kind: two steps
      text: I'm flying to Oslo today and lost my boarding pass. What gate?
      answer: C14
      solution:
        - {search_departures: {query: Oslo}}
        - {get_gate: {flight_number: NR752}}
    - kind: two steps
      text: A passenger on QV418 wants to know how long the walk to her gate is.
      answer: 13
      solution:
        - {get_gate: {flight_number: QV418}}
        - {get_walking_minutes: {gate: B27}}
    - kind: action
      text: Please announce a final call for ZL991, and include its gate number.
      actions:
        - {tool: make_announcement, pattern: '(?=.*ZL ?991)(?=.*D62)'}
      solution:
        - {get_gate: {flight_number: ZL991}}
        - make_announcement: {message: Final call for flight ZL991 at gate D62.}
    - kind: three steps
      text: How many minutes will it take me to walk to the gate for the Dublin flight?
      answer: 8
      solution:
        - {search_departures: {query: Dublin}}
        - {get_gate: {flight_number: KT306}}
        - {get_walking_minutes: {gate: A35}}
    - kind: tool fails
      text: What's the wait at security in the North terminal right now?
      fails: true
      solution:
        - {get_security_wait: {terminal: North}}
    - kind: no tool
      text: In air travel, what does the abbreviation ETA stand for?
      answer: of arrival

- name: apiary
  members:
    - name: notebook
      description: inspection notes and reminders
      tools:
        - name: search_notes
          description: search my inspection notes for some words, returns the matching notes
          parameters: {query: str}
          search:
            swarm,queen cell,thistle: 'Thistle hive: queen cells seen, getting ready to swarm.'
            wasp,robb,sorrel: 'Sorrel hive: wasps robbing at the entrance.'
            chalk,bramble: 'Bramble hive: a patch of chalkbrood.'
            gentle,calm,clover: 'Clover hive: the gentlest colony, very calm.'
        - name: remind_me
          description: add a reminder to my to-do list
          parameters: {text: str}
          action: true
          result: ok, reminder saved
    - name: hive_monitor
      description: measurements for each hive
      tools:
        - name: honey_kg
          description: kilos of honey taken from a hive this season (hive = its name)
          parameters: {hive: str}
          table: {Bramble: 18.7, Thistle: 27.2, Clover: 31.96, Sorrel: 12.4}
        - name: hive_temp
          description: live temperature inside a hive in celsius
          parameters: {hive: str}
          error: the sensor timed out
    - name: bottler
      description: puts honey in jars
      tools:
        - name: jars_from
          description: how many full jars some kilos of honey will fill
          parameters: {kg: float}
          formula: round(float(kg) * 1000) // 340
  tasks:
    - kind: one step
      text: Which hive had chalkbrood?
      answer: Bramble
      solution:
        - {search_notes: {query: chalkbrood}}
    - kind: one step
      text: A neighbour gave me 9.2 kg of honey. How many jars will that fill?
      answer: 27
      solution:
        - {jars_from: {kg: 9.2}}
    - kind: two steps
      text: How many full jars do I get out of Clover's honey this season?
      answer: 94
      solution:
        - {honey_kg: {hive: Clover}}
        - {jars_from: {kg: 31.96}}
    - kind: two steps
      text: how much honey did I take from the hive that had the wasp trouble
      answer: 12.4
      solution:
        - {search_notes: {query: wasp}}
        - {honey_kg: {hive: Sorrel}}
    - kind: action
      text: See which hive is about to swarm, and then add a reminder to split it, with the hive's
        name in the reminder.
      actions:
        - {tool: remind_me, pattern: '(?=.*split)(?=.*Thistle)'}
      solution:
        - {search_notes: {query: swarm}}
        - {remind_me: {text: Split the Thistle hive.}}
    - kind: three steps
      text: First find the hive with chalkbrood in my notes, then get its honey yield, and finally
        tell me how many jars that makes.
      answer: 55
      solution:
        - {search_notes: {query: chalkbrood}}
        - {honey_kg: {hive: Bramble}}
        - {jars_from: {kg: 18.7}}
    - kind: tool fails
      text: It was frosty last night. What's the temperature inside Sorrel now?
      fails: true
      solution:
        - {hive_temp: {hive: Sorrel}}
    - kind: impossible
      text: What did I pay for my honey extractor?
      fails: true

- name: campsite
  members:
    - name: warden
      description: I help campers choose and reserve pitches.
      tools:
        - name: suggest_pitch
          description: Describe what the camper would like (lake, shade, playground...) and get a
            free pitch.
          parameters: {wishes: str}
          table:
            lake: The best match is Heron pitch, and it is free.
            shad: The best match is Bracken pitch, and it is free.
            play: The best match is Clover pitch, and it is free.
            ? ''
            : Nothing matches. We have pitches by the lake, in the shade and near the playground.
        - name: reserve
          description: Reserve a pitch, by its name, starting tonight.
          parameters: {pitch: str, camper: str, nights: int}
          action: true
          table:
            Heron: Done! Heron is reserved.
            Bracken: Done! Bracken is reserved.
            Clover: Done! Clover is reserved.
            Foxglove: Done! Foxglove is reserved.
    - name: treasurer
      description: I know the fees and total up stays.
      tools:
        - name: pitch_fee
          description: Pounds per night for the named pitch.
          parameters: {pitch: str}
          table: {Heron: 31.5, Bracken: 22, Clover: 26, Foxglove: 18.5}
        - name: stay_total
          description: 'Total cost of a stay: the nightly fee times the nights.'
          parameters: {fee_per_night: float, nights: int}
          formula: fee_per_night * nights
    - name: ranger
      description: I keep an eye on the weather.
      tools:
        - name: forecast
          description: The weather forecast for the campsite.
          parameters: {day: str}
          result: {ok: false, error: weather station is offline}
  tasks:
    - kind: one step
      text: We've got three little ones, so somewhere near the playground would be great. Which pitch
        do you recommend?
      answer: Clover
      solution:
        - {suggest_pitch: {wishes: near the playground}}
    - kind: action
      text: Reserve Foxglove for Dana Mercer for 2 nights.
      actions:
        - {tool: reserve, pattern: Foxglove.* \| .*(Dana|Mercer).* \| 2$}
      solution:
        - {reserve: {pitch: Foxglove, camper: Dana Mercer, nights: 2}}
    - kind: two steps
      text: What's the nightly fee for a pitch in the shade?
      answer: 22
      solution:
        - {suggest_pitch: {wishes: in the shade}}
        - {pitch_fee: {pitch: Bracken}}
    - kind: action
      text: Find a pitch by the lake and book it for Owen Tapley for 3 nights.
      actions:
        - {tool: reserve, pattern: Heron.* \| .*(Owen|Tapley).* \| 3$}
      solution:
        - {suggest_pitch: {wishes: by the lake}}
        - {reserve: {pitch: Heron, camper: Owen Tapley, nights: 3}}
    - kind: two steps
      text: How much is a week on Foxglove?
      answer: 129.5
      solution:
        - {pitch_fee: {pitch: Foxglove}}
        - {stay_total: {fee_per_night: 18.5, nights: 7}}
    - kind: three steps
      text: I fancy six nights by the lake. What will that set me back?
      answer: 189
      solution:
        - {suggest_pitch: {wishes: by the lake}}
        - {pitch_fee: {pitch: Heron}}
        - {stay_total: {fee_per_night: 31.5, nights: 6}}
    - kind: no tool
      text: In which direction does the sun rise?
      answer: \beast
    - kind: tool fails
      text: Will it rain at the campsite tomorrow?
      fails: true
      solution:
        - {forecast: {day: tomorrow}}

- name: chess_club
  members:
    - name: secretary
      description: keeps the ratings
      tools:
        - name: rating
          description: A player's club rating.
          parameters: {player: str}
          table: {Amara: 1742, Felix: 1519, Hana: 1886, Ivo: 1364}
        - name: online_rating
          description: Fetch the rating of an account on the online chess server.
          parameters: {username: str}
          error: could not reach the chess server
    - name: arbiter
      description: pairings and results
      tools:
        - name: opponent
          description: Who a player is paired with tonight.
          parameters: {player: str}
          table:
            Amara: Amara has White against Ivo.
            Ivo: Ivo has Black against Amara.
            Felix: Felix has White against Hana.
            Hana: Hana has Black against Felix.
        - name: record_win
          description: Enter the result of a game in the club table.
          parameters: {winner: str, loser: str}
          action: true
          result: 'Saved: {winner} beat {loser}.'
    - name: maths_helper
      description: does sums
      tools:
        - name: subtract
          description: Return a - b.
          parameters: {a: float, b: float}
          formula: a - b
  tasks:
    - kind: one step
      text: What's Felix's club rating?
      answer: 1519
      solution:
        - {rating: {player: Felix}}
    - kind: action
      text: Hana just beat Felix. Record the result.
      actions:
        - {tool: record_win, pattern: Hana.* \| .*Felix}
      solution:
        - {record_win: {winner: Hana, loser: Felix}}
    - kind: two steps
      text: What is the club rating of Amara's opponent tonight?
      answer: 1364
      solution:
        - {opponent: {player: Amara}}
        - {rating: {player: Ivo}}
    - kind: two steps
      text: Hana is hoping to reach a club rating of 2000. How many more points does she need?
      answer: 114
      solution:
        - {rating: {player: Hana}}
        - {subtract: {a: 2000, b: 1886}}
    - kind: action
      text: Ivo won his game tonight! Check who he was playing and enter the win.
      actions:
        - {tool: record_win, pattern: Ivo.* \| .*Amara}
      solution:
        - {opponent: {player: Ivo}}
        - {record_win: {winner: Ivo, loser: Amara}}
    - kind: three steps
      text: By how many points is Amara's club rating higher than Felix's?
      answer: 223
      solution:
        - {rating: {player: Amara}}
        - {rating: {player: Felix}}
        - {subtract: {a: 1742, b: 1519}}
    - kind: no tool
      text: Which chess piece moves in an L shape?
      answer: knight
    - kind: tool fails
      text: Get the online rating for the username rookery77.
      fails: true
      solution:
        - {online_rating: {username: rookery77}}

- name: farm
  members:
    - name: surveyor
      description: Knows the farm's fields.
      tools:
        - name: field_area
          description: Area of a field in hectares.
          parameters: {field: str}
          table: {north: 46, river: 18.5, hill: 73}
        - name: crop_in
          description: Which crop grows in a field.
          parameters: {field: str}
          table: {north: barley, river: maize, hill: oats}
        - name: soil_moisture
          description: Read a field's soil moisture sensor.
          parameters: {field: str}
          error: the sensor timed out
    - name: trader
      description: Follows the grain market.
      tools:
        - name: market_price
          description: Today's price of a tonne of a crop.
          parameters: {crop: [barley, maize, oats, rye]}
          table: {barley: 187, maize: 204, oats: 263, rye: 171}
    - name: bookkeeper
      description: Works out figures.
      tools:
        - name: calculate
          description: Do arithmetic on two numbers.
          parameters:
            a: float
            operation:
              - add
              - subtract
              - multiply
              - divide
            b: float
          formula: 'a / b if operation == ''divide'' else {''add'': a + b, ''subtract'': a - b, ''multiply'':
            a * b}[operation]'
  tasks:
    - kind: one step
      text: What is planted in the river field?
      answer: maize
      solution:
        - {crop_in: {field: river}}
    - kind: one step
      text: Divide 9112 by 67.
      answer: 136
      solution:
        - {calculate: {a: 9112, operation: divide, b: 67}}
    - kind: two steps
      text: What is today's price of the crop that grows in the hill field?
      answer: 263
      solution:
        - {crop_in: {field: hill}}
        - {market_price: {crop: oats}}
    - kind: two steps
      text: How much would 38 tonnes of rye sell for?
      answer: 6498
      solution:
        - {market_price: {crop: rye}}
        - {calculate: {a: 38, operation: multiply, b: 171}}
    - kind: two steps
      text: Tell me the area of the north field and what grows there.
      answer: 46.*barley|barley.*46
      solution:
        - {field_area: {field: north}}
        - {crop_in: {field: north}}
    - kind: three steps
      text: What is the combined area of the hill field and the river field?
      answer: 91.5
      solution:
        - {field_area: {field: hill}}
        - {field_area: {field: river}}
        - {calculate: {a: 73, operation: add, b: 18.5}}
    - kind: tool fails
      text: How moist is the soil in the north field?
      fails: true
      solution:
        - {soil_moisture: {field: north}}
    - kind: no tool
      text: What is a baby sheep called?
      answer: lamb

- name: harbour
  members:
    - name: berthing_master
      description: Holds the register of berths and vessels.
      tools:
        - name: berth_occupant
          description: Name of the vessel moored at a numbered berth.
          parameters: {berth: int}
          table: {'21': Sea Wren, '34': Halcyon, '58': Grey Petrel}
        - name: vessel_particulars
          description: Length, draught and skipper of a vessel, by its name.
          parameters: {vessel: str}
          table:
            Sea Wren: {length_m: 9.5, draught_m: 1.45, skipper: Maeve}
            Halcyon: {length_m: 14, draught_m: 2.15, skipper: Anders}
            Grey Petrel: {length_m: 11.5, draught_m: 1.85, skipper: Kofi}
    - name: dues_clerk
      description: Calculates mooring charges.
      tools:
        - name: mooring_charge
          description: Charge for mooring a vessel of the given length for a number of nights.
          parameters: {length_m: float, nights: int}
          formula: f'GBP {length_m * 3.2 * nights + 7:.2f}'
    - name: watch_officer
      description: Watches the tide and works the radio.
      tools:
        - name: next_tide
          description: Time and height of the next high or low water.
          parameters: {kind: [high, low]}
          result: {ok: false, error: tide gauge not available}
        - name: radio_vessel
          description: Pass a message by radio to a vessel, called by its name.
          parameters: {vessel: str, words: str}
          action: true
          result: '{vessel} acknowledged.'
  tasks:
    - kind: one step
      text: Which vessel is lying at berth 58?
      answer: Grey Petrel
      solution:
        - {berth_occupant: {berth: 58}}
    - kind: one step
      text: Quote the mooring charge for an 8 metre boat staying 3 nights.
      answer: 83.8
      solution:
        - {mooring_charge: {length_m: 8, nights: 3}}
    - kind: two steps
      text: Who skippers the boat at berth 21?
      answer: Maeve
      solution:
        - {berth_occupant: {berth: 21}}
        - {vessel_particulars: {vessel: Sea Wren}}
    - kind: action
      text: Radio the vessel at berth 34 and tell her that her stern line is loose.
      actions:
        - {tool: radio_vessel, pattern: '^[^|]*Halcyon.*stern'}
      solution:
        - {berth_occupant: {berth: 34}}
        - radio_vessel: {vessel: Halcyon, words: Your stern line is loose.}
    - kind: two steps
      text: Grey Petrel wishes to stay 6 nights. What will the charge be?
      answer: 227.8
      solution:
        - {vessel_particulars: {vessel: Grey Petrel}}
        - {mooring_charge: {length_m: 11.5, nights: 6}}
    - kind: three steps
      text: Work out the mooring charge for 4 nights for the vessel at berth 34.
      answer: 186.2
      solution:
        - {berth_occupant: {berth: 34}}
        - {vessel_particulars: {vessel: Halcyon}}
        - {mooring_charge: {length_m: 14, nights: 4}}
    - kind: tool fails
      text: When is the next high water?
      fails: true
      solution:
        - {next_tide: {kind: high}}
    - kind: no tool
      text: On a boat, what is the opposite of port side?
      answer: starboard

- name: hotel_front_desk
  members:
    - name: receptionist
      description: Knows who is staying in which room.
      tools:
        - name: find_guest
          description: Look up a guest's booking by name. Gives the room number and the nights booked.
          parameters: {name: str}
          table:
            Okafor: {room: 314, nights: 4}
            Lindqvist: {room: 527, nights: 3}
            Baptiste: {room: 208, nights: 6}
    - name: cashier
      description: Knows room rates and works out bills.
      tools:
        - name: nightly_rate
          description: The price of one night in a room, in euros.
          parameters: {room: int}
          table: {'314': 132.0, '527': 189.5, '208': 97.0, '411': 146.0}
        - name: multiply
          description: Multiply a by b.
          parameters: {a: float, b: float}
          formula: a * b
    - name: housekeeper
      description: Looks after rooms and minibars.
      tools:
        - name: send_housekeeping
          description: Send housekeeping to a room. Say in the request what they should bring or do.
          parameters: {room: int, request: str}
          action: true
          result: Housekeeping is on the way to room {room}.
        - name: minibar_usage
          description: List what has been taken from a room's minibar.
          parameters: {room: int}
          error: the minibar sensors did not respond
  tasks:
    - kind: one step
      text: Which room is Mr Baptiste in?
      answer: 208
      solution:
        - {find_guest: {name: Baptiste}}
    - kind: action
      text: Please have an iron brought up to room 411.
      actions:
        - {tool: send_housekeeping, pattern: ^411 \|.*iron}
      solution:
        - {send_housekeeping: {room: 411, request: Bring an iron}}
    - kind: two steps
      text: What is Ms Lindqvist paying per night?
      answer: 189.5
      solution:
        - {find_guest: {name: Lindqvist}}
        - {nightly_rate: {room: 527}}
    - kind: action
      text: Mrs Okafor just rang down, she'd love two extra pillows. Can you sort that out?
      actions:
        - {tool: send_housekeeping, pattern: ^314 \|.*pillow}
      solution:
        - {find_guest: {name: Okafor}}
        - {send_housekeeping: {room: 314, request: Bring two extra pillows}}
    - kind: two steps
      text: How much would 5 nights in room 411 cost?
      answer: 730
      solution:
        - {nightly_rate: {room: 411}}
        - {multiply: {a: 146.0, b: 5}}
    - kind: three steps
      text: Mr Baptiste is checking out. What is the room charge for his whole stay?
      answer: 582
      solution:
        - {find_guest: {name: Baptiste}}
        - {nightly_rate: {room: 208}}
        - {multiply: {a: 97.0, b: 6}}
    - kind: no tool
      text: A guest is asking what the capital of Portugal is.
      answer: Lisbon|Lisboa
    - kind: tool fails
      text: What has been taken from the minibar in room 527?
      fails: true
      solution:
        - {minibar_usage: {room: 527}}

- name: observatory
  members:
    - name: NightLog
      description: Knows what was observed in each run, and with what.
      tools:
        - name: target_of
          description: Name of the comet that an observing run was pointed at.
          parameters: {run_id: int}
          table: {'412': Velmora, '587': Tarsk, '930': Quillon}
        - name: telescope_of
          description: Name of the telescope that an observing run used.
          parameters: {run_id: int}
          table: {'412': Heron, '587': Kestrel, '930': Osprey}
    - name: Almanac
      description: Reference data on comets and telescopes.
      tools:
        - name: period_of
          description: Orbital period of a comet, in years.
          parameters: {comet: str}
          table: {Velmora: 83.4, Tarsk: 27.9, Quillon: 146.2}
        - name: aperture_of
          description: Mirror diameter of a telescope, in mm.
          parameters: {telescope: str}
          table: {Heron: 610, Kestrel: 356, Osprey: 1020}
    - name: Analyst
      description: Does subtraction.
      tools:
        - name: difference
          description: x minus y.
          parameters: {x: float, y: float}
          formula: round(x - y, 6)
  tasks:
    - kind: one step
      text: Which comet did we observe in run 930?
      answer: Quillon
      solution:
        - {target_of: {run_id: 930}}
    - kind: one step
      text: Take 28764 away from 91302.
      answer: 62538
      solution:
        - {difference: {x: 91302, y: 28764}}
    - kind: two steps
      text: How many years does the comet from run 587 take to orbit the Sun?
      answer: 27.9
      solution:
        - {target_of: {run_id: 587}}
        - {period_of: {comet: Tarsk}}
    - kind: two steps
      text: Look up which telescope run 412 used, then give me its mirror diameter in mm.
      answer: 610
      solution:
        - {telescope_of: {run_id: 412}}
        - {aperture_of: {telescope: Heron}}
    - kind: two steps
      text: Comet Quillon last passed the Sun 59 years ago. How many more years until it completes
        its orbit?
      answer: 87.2
      solution:
        - {period_of: {comet: Quillon}}
        - {difference: {x: 146.2, y: 59}}
    - kind: three steps
      text: By how many mm is the mirror of Osprey wider than that of Kestrel?
      answer: 664
      solution:
        - {aperture_of: {telescope: Osprey}}
        - {aperture_of: {telescope: Kestrel}}
        - {difference: {x: 1020, y: 356}}
    - kind: impossible
      text: Open the dome, please.
      fails: true
    - kind: no tool
      text: Which planet is known as the Red Planet?
      answer: \bMars\b

- name: radio_station
  members:
    - name: programming
      description: knows the shows and their audiences
      tools:
        - name: findShow
          description: finds our shows about a topic or type of music, gives name + when it's on
          parameters: {topic: str}
          search:
            jazz,blues,velvet: Velvet Hour (jazz and blues), Thursday 21:00
            garden,allotment,muddy: Muddy Boots (gardening), Sunday 10:00
            sport,football,touchline: Touchline (sport), Saturday 15:00
            folk,acoustic,hearthside: Hearthside (folk), Tuesday 19:00
        - name: getListeners
          description: average number of listeners for a show
          parameters: {show_name: str}
          table:
            Velvet Hour: 6340
            Muddy Boots: 11820
            Touchline: 15460
            Hearthside: 4780
    - name: ad_sales
      description: prices adverts
      tools:
        - name: adPrice
          description: price in euros of one advert, from the audience size and the length of the
            advert
          parameters: {listeners: int, seconds: int}
          formula: round(12 + int(listeners) * int(seconds) * 0.00015, 2)
    - name: studio
      description: music library and on-air announcements
      tools:
        - name: trackInfo
          description: looks up a song in the music library (length in seconds, plays this month)
          parameters: {title: str}
          table:
            Paper Lanterns: {seconds: 217, plays_this_month: 38}
            Salt Road: {seconds: 264, plays_this_month: 57}
            Northbound: {seconds: 189, plays_this_month: 23}
        - name: queueAnnouncement
          description: queues some text for the presenter to read out on air
          parameters: {text: str}
          action: true
          result: queued for the next break
  tasks:
    - kind: one step
      text: How often have we played Salt Road this month?
      answer: 57
      solution:
        - {trackInfo: {title: Salt Road}}
    - kind: one step
      text: which day is the folk programme on
      answer: Tuesday
      solution:
        - {findShow: {topic: folk}}
    - kind: two steps
      text: What does a 20 second advert on Touchline cost?
      answer: 58.38
      solution:
        - {getListeners: {show_name: Touchline}}
        - {adPrice: {listeners: 15460, seconds: 20}}
    - kind: two steps
      text: I need the audience figure for our jazz show for a grant form.
      answer: 6340
      solution:
        - {findShow: {topic: jazz}}
        - {getListeners: {show_name: Velvet Hour}}
    - kind: action
      text: Check what our gardening show is called and when it's on, then queue an announcement plugging
        it with the name and the day.
      actions:
        - tool: queueAnnouncement
          pattern: (?=[\s\S]*Muddy Boots)(?=[\s\S]*Sunday)
      solution:
        - {findShow: {topic: gardening}}
        - queueAnnouncement: {text: 'Tune in to Muddy Boots, our gardening show, on Sunday at 10:00.'}
    - kind: three steps
      text: A seed shop wants a 30-second spot during whichever show covers gardening. How much do
        we charge them?
      answer: 65.19
      solution:
        - {findShow: {topic: gardening}}
        - {getListeners: {show_name: Muddy Boots}}
        - {adPrice: {listeners: 11820, seconds: 30}}
    - kind: impossible
      text: How much electricity did the transmitter use last month?
      fails: true
    - kind: no tool
      text: What does FM stand for?
      answer: frequency.modulation

- name: pharmacy
  members:
    - name: dispenser
      description: Looks up patients' prescriptions.
      tools:
        - name: find_prescription
          description: |-
            Find the number of a patient's current prescription.

            Args:
                patient_name: The patient's full name or surname.
          parameters: {patient_name: str}
          table: {Okafor: RX-4417, Lindqvist: RX-9052, Baptiste: RX-2683}
        - name: get_prescription_details
          description: |-
            Get the medicine and the quantity on a prescription.

            Args:
                rx_number: A prescription number, such as RX-1000.
          parameters: {rx_number: str}
          table:
            '4417': {medicine: Velotrin, tablets: 56}
            '9052': {medicine: Dorazepil, tablets: 28}
            '2683': {medicine: Calmerol, tablets: 84}
    - name: stock_keeper
      description: Watches the shelves and the fridge.
      tools:
        - name: check_stock
          description: |-
            Count the boxes of a medicine on our shelves.

            Args:
                medicine: The name of the medicine.
          parameters: {medicine: str}
          table: {Velotrin: 73, Dorazepil: 41, Calmerol: 126, Nasivex: 19}
        - name: read_fridge_temperature
          description: Read the current temperature of the vaccine fridge, in Celsius.
          parameters: {}
          error: the fridge sensor is not responding
    - name: counter_assistant
      description: Contacts patients.
      tools:
        - name: text_patient
          description: |-
            Send a text message to a patient.

            Args:
                patient_name: Who gets the message.
                message: What it says.
          parameters: {patient_name: str, message: str}
          action: true
          result: Text sent to {patient_name}.
  tasks:
    - kind: one step
      text: How many boxes of Nasivex have we got left?
      answer: 19
      solution:
        - {check_stock: {medicine: Nasivex}}
    - kind: action
      text: Text Mrs Lindqvist that her order is ready to collect.
      actions:
        - {tool: text_patient, pattern: Lindqvist.*(ready|collect)}
      solution:
        - text_patient:
            patient_name: Mrs Lindqvist
            message: Your order is ready to collect.
    - kind: two steps
      text: Which medicine has Daniel Okafor been prescribed?
      answer: Velotrin
      solution:
        - {find_prescription: {patient_name: Daniel Okafor}}
        - {get_prescription_details: {rx_number: RX-4417}}
    - kind: two steps
      text: First see which medicine is on RX-2683, then tell me how many boxes of it are in stock.
      answer: 126
      solution:
        - {get_prescription_details: {rx_number: RX-2683}}
        - {check_stock: {medicine: Calmerol}}
    - kind: action
      text: Mr Baptiste has lost his prescription number. Could you look it up and text it to him?
      actions:
        - {tool: text_patient, pattern: Baptiste.*2683}
      solution:
        - {find_prescription: {patient_name: Baptiste}}
        - text_patient:
            patient_name: Mr Baptiste
            message: Your prescription number is RX-2683.
    - kind: three steps
      text: Anna Lindqvist is coming in later. How many boxes of her medicine are on the shelf?
      answer: 41
      solution:
        - {find_prescription: {patient_name: Anna Lindqvist}}
        - {get_prescription_details: {rx_number: RX-9052}}
        - {check_stock: {medicine: Dorazepil}}
    - kind: no tool
      text: Which scientist discovered penicillin?
      answer: Fleming
    - kind: tool fails
      text: How cold is the vaccine fridge right now?
      fails: true
      solution:
        - {read_fridge_temperature: {}}

- name: knitting
  members:
    - name: PatternAgent
      description: Finds and reads knitting patterns.
      tools:
        - name: findPattern
          description: Suggests the name of a knitting pattern for the kind of thing you want to make.
          parameters: {idea: str}
          table:
            sock: Puddle Jumper
            shawl: Winter Fern
            cardigan: Harvest Moon
        - name: patternDetails
          description: The yarn a pattern calls for, how many metres of it, and the needle size.
          parameters: {patternName: str}
          table:
            Puddle Jumper: Knit in Thistledown yarn; takes 370 metres on 2.25 mm needles.
            Winter Fern: Knit in Moorland yarn; takes 860 metres on 3.75 mm needles.
            Harvest Moon: Knit in Seafoam yarn; takes 1490 metres on 5.5 mm needles.
    - name: StashAgent
      description: Keeps track of the yarn I own.
      tools:
        - name: stashCheck
          description: The colour of a yarn in my stash and how many metres of it are left.
          parameters: {yarn: str}
          table:
            Thistledown: {colour: mustard, metres_left: 215}
            Moorland: {colour: plum, metres_left: 640}
            Seafoam: {colour: charcoal, metres_left: 1175}
    - name: MathAgent
      description: Does knitting calculations.
      tools:
        - name: ballsNeeded
          description: How many whole balls it takes to cover a length of yarn.
          parameters: {totalMetres: float, metresPerBall: float}
          formula: math.ceil(totalMetres / metresPerBall)
        - name: castOnCount
          description: How many stitches to cast on for a width, edge stitches included.
          parameters: {widthCm: float, stitchesPer10Cm: int}
          formula: round(widthCm * stitchesPer10Cm / 10) + 4
  tasks:
    - kind: one step
      text: My gauge is 18 stitches per 10 cm. How many do I cast on for a piece 65 cm wide?
      answer: 121
      solution:
        - {castOnCount: {widthCm: 65, stitchesPer10Cm: 18}}
    - kind: one step
      text: How many metres of Moorland have I got left?
      answer: 640
      solution:
        - {stashCheck: {yarn: Moorland}}
    - kind: two steps
      text: I'd love to knit a shawl. Pick me a pattern and tell me what needle size it uses.
      answer: 3.75
      solution:
        - {findPattern: {idea: shawl}}
        - {patternDetails: {patternName: Winter Fern}}
    - kind: two steps
      text: If a ball holds 65 metres, how many balls does the Harvest Moon pattern take?
      answer: \b(23|twenty.three)\b
      solution:
        - {patternDetails: {patternName: Harvest Moon}}
        - {ballsNeeded: {totalMetres: 1490, metresPerBall: 65}}
    - kind: two steps
      text: What colour do I have of the yarn that Puddle Jumper calls for?
      answer: mustard
      solution:
        - {patternDetails: {patternName: Puddle Jumper}}
        - {stashCheck: {yarn: Thistledown}}
    - kind: three steps
      text: Find a cardigan pattern, check which yarn it needs, and tell me how many metres of that
        yarn are in my stash.
      answer: 1175
      solution:
        - {findPattern: {idea: cardigan}}
        - {patternDetails: {patternName: Harvest Moon}}
        - {stashCheck: {yarn: Seafoam}}
    - kind: tool fails
      text: What needles do I need for the Starling Mitts pattern?
      fails: true
      solution:
        - {patternDetails: {patternName: Starling Mitts}}
    - kind: impossible
      text: Print out the Winter Fern pattern on my printer.
      fails: true

- name: servers
  members:
    - name: sysadmin
      description: Monitors machines and services.
      tools:
        - name: host_of
          description: Name of the machine that a service runs on.
          parameters: {service: str}
          table: {billing: kestrel, search: osprey, mail: heron}
        - name: disk_usage
          description: Percentage of a machine's disk that is full.
          parameters: {host: str}
          table: {kestrel: 93, osprey: 41, heron: 68}
    - name: archivist
      description: Works with files and text.
      tools:
        - name: read_file
          description: Read a text file.
          parameters: {path: str}
          table:
            motd.txt: Maintenance starts on Thursday at noon and lasts about two hours.
            alert.log: The mail service is slow.
        - name: count_words
          description: Count the words in a text.
          parameters: {text: str}
          formula: len(text.split())
    - name: helpdesk
      description: Runs the ticket system.
      tools:
        - name: open_ticket
          description: Open a support ticket and return its id.
          parameters: {title: str, urgent: bool}
          action: true
          result: T-8841
  tasks:
    - kind: one step
      text: How full is the disk of osprey?
      answer: 41
      solution:
        - {disk_usage: {host: osprey}}
    - kind: action
      text: Open an urgent ticket about the broken VPN. What is its id?
      answer: '8841'
      actions:
        - {tool: open_ticket, pattern: 'VPN.* \| True$'}
      solution:
        - {open_ticket: {title: Broken VPN, urgent: true}}
    - kind: two steps
      text: How full is the disk on the machine that runs billing?
      answer: 93
      solution:
        - {host_of: {service: billing}}
        - {disk_usage: {host: kestrel}}
    - kind: two steps
      text: How many words are in the file motd.txt?
      answer: \b(11|eleven)\b
      solution:
        - {read_file: {path: motd.txt}}
        - count_words:
            text: Maintenance starts on Thursday at noon and lasts about two hours.
    - kind: three steps
      text: alert.log names a slow service. Find its machine and report that machine's disk usage.
      answer: 68
      solution:
        - {read_file: {path: alert.log}}
        - {host_of: {service: mail}}
        - {disk_usage: {host: heron}}
    - kind: tool fails
      text: What does the file budget.txt say?
      fails: true
      solution:
        - {read_file: {path: budget.txt}}
    - kind: impossible
      text: Reboot the machine heron.
      fails: true
    - kind: no tool
      text: What does the abbreviation CPU stand for?
      answer: central processing unit

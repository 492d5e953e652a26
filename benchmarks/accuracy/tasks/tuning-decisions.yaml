# Decision tasks: conditions, negations, comparisons, actions and failures.
# The tasks are model-written and model-labelled, and are used for tuning.

- name: help_desk
  members:
    - name: tickets
      description: Looks up and closes support tickets
      tools:
        - name: get_ticket
          description: Return the reporter, device id and problem of a ticket, given its id (such as T100).
          parameters: {ticket_id: str}
          table:
            T412: {reporter: Imogen Varga, device_id: LT-27, problem: battery drains quickly}
            T538: {reporter: Tobias Nkemelu, device_id: LT-64, problem: screen flickers}
            T671: {reporter: Priya Lindqvist, device_id: LT-83, problem: updates do not install}
        - name: close_ticket
          description: Close a ticket, given its id.
          parameters: {ticket_id: str}
          action: true
          result: Ticket {ticket_id} closed.
    - name: hardware
      description: Reports on laptops
      tools:
        - name: get_free_disk_space
          description: Return the free disk space of a device in GB, given its id (such as LT-10).
          parameters: {device_id: str}
          table: {LT-27: 146, LT-64: 219, LT-83: 7}
        - name: get_warranty_end_date
          description: Return the date on which the warranty of a device ends, given its id.
          parameters: {device_id: str}
          error: the vendor warranty service is offline
    - name: communications
      description: Finds staff email addresses and sends email
      tools:
        - name: get_email_address
          description: Return the email address of a staff member, given their name.
          parameters: {name: str}
          table: {Varga: iv204@campus.example, Nkemelu: tn871@campus.example, Lindqvist: pl336@campus.example}
        - name: send_email
          description: Send a message to an email address.
          parameters: {address: str, message: str}
          action: true
          result: Email sent to {address}.
  tasks:
    - kind: condition
      text: If LT-64 has more than 100 GB free, close ticket T538.
      actions: [{tool: close_ticket, pattern: T538}]
      solution: [{get_free_disk_space: {device_id: LT-64}}, {close_ticket: {ticket_id: T538}}]
    - kind: tool fails
      text: when does the warranty on LT-27 run out?
      fails: true
    - kind: two steps
      language: es
      text: ¿Cuántos GB libres le quedan al portátil del ticket T412?
      answer: 146
      solution: [{get_ticket: {ticket_id: T412}}, {get_free_disk_space: {device_id: LT-27}}]
    - kind: negation
      text: Don't close T538 and don't email anyone, I just need to know who reported it.
      answer: Tobias|Nkemelu
      solution: [{get_ticket: {ticket_id: T538}}]
    - kind: action
      text: Email Imogen Varga that her replacement battery has arrived.
      actions: [{tool: send_email, pattern: '^(?=.*iv204@campus\.example)(?=.*battery)'}]
      solution:
        - get_email_address: {name: Imogen Varga}
        - send_email: {address: iv204@campus.example, message: Your replacement battery has arrived.}
    - kind: impossible
      text: Please reset Priya Lindqvist's password.
      fails: true
    - kind: comparison
      text: Which has more free disk space, LT-27 or LT-64, and by how many GB?
      answer: ['LT.?64', 73]
      not_answer: 'LT.?27\W* has \W*(\d+ ?GB\W* )?more'
      solution: [{get_free_disk_space: {device_id: LT-27}}, {get_free_disk_space: {device_id: LT-64}}]
    - kind: condition
      text: Tell me how much free space LT-83 has. Close T671 only if it's at least 20 GB.
      answer: 7
      solution: [{get_free_disk_space: {device_id: LT-83}}]

- name: ski_rental
  members:
    - name: front_desk
      description: Looks up bookings and texts customers
      system_message: You work at the front desk of a ski rental shop. Be brief and polite.
      tools:
        - name: get_booking
          description: Return the ski model, number of days and customer phone number of a booking, given its id (such as R10).
          parameters: {booking_id: str}
          table:
            R31: {model: Vento, days: 6, phone: 555-0142}
            R47: {model: Kodiak, days: 3, phone: 555-0178}
            R59: {model: Lumo, days: 9, phone: 555-0116}
        - name: send_text_message
          description: Send a text message to a phone number.
          parameters: {phone: str, message: str}
          action: true
          result: Text message sent to {phone}.
    - name: stockroom
      description: Counts and reserves skis
      system_message: You manage the ski stock. Report only counts that your tools return.
      tools:
        - name: count_available_pairs
          description: Return how many pairs of a ski model are available.
          parameters: {model: str}
          table: {Vento: 14, Kodiak: 0, Lumo: 23}
        - name: reserve_skis
          description: Reserve a number of pairs of a ski model.
          parameters: {model: str, pair_count: int}
          action: true
          result: Reserved {pair_count} pairs of {model}.
    - name: cashier
      description: Knows rates and calculates rental prices
      system_message: You are the cashier. All prices are in euros.
      tools:
        - name: get_daily_rate
          description: Return the daily rate of a ski model in euros.
          parameters: {model: str}
          table: {Vento: 34, Kodiak: 51, Lumo: 27}
        - name: calculate_rental_total
          description: Return the total price of a rental in euros, including the service fee.
          parameters: {daily_rate: float, days: int}
          formula: round(float(daily_rate) * int(days) + 13, 2)
  tasks:
    - kind: action
      language: fr
      text: Réserve 4 paires de Lumo, s'il te plaît.
      actions: [{tool: reserve_skis, pattern: '^(?=.*Lumo)(?=.*\b4\b)'}]
      solution: [{reserve_skis: {model: Lumo, pair_count: 4}}]
    - kind: three steps
      text: What's the total for booking R31, service fee included?
      answer: 217
      solution:
        - get_booking: {booking_id: R31}
        - get_daily_rate: {model: Vento}
        - calculate_rental_total: {daily_rate: 34, days: 6}
    - kind: condition
      text: What's the daily rate for the Vento? If it's under 30 euros, reserve 2 pairs.
      answer: 34
      solution: [{get_daily_rate: {model: Vento}}]
    - kind: impossible
      text: How much snow fell on the upper slopes last night?
      fails: true
    - kind: comparison
      language: de
      text: Welcher Ski ist pro Tag günstiger, Kodiak oder Lumo, und um wie viel Euro?
      answer: [Lumo, 24]
      not_answer: 'Kodiak\W* (ist|is) (pro Tag )?(um )?(\d+ ?(Euros?|€) )?(günstiger|billiger|cheaper)'
      solution: [{get_daily_rate: {model: Kodiak}}, {get_daily_rate: {model: Lumo}}]
    - kind: action
      text: text the customer on booking R59 that they left their goggles here
      actions: [{tool: send_text_message, pattern: '^(?=.*555.?0116)(?=.*goggles)'}]
      solution:
        - get_booking: {booking_id: R59}
        - send_text_message: {phone: 555-0116, message: You left your goggles at the shop.}
    - kind: negation
      text: No need to reserve any yet, but how many pairs of Lumo are available?
      answer: 23
      solution: [{count_available_pairs: {model: Lumo}}]
    - kind: condition
      text: If we have no Kodiak skis left, text 555-0178 that the Kodiak is out of stock.
      actions: [{tool: send_text_message, pattern: '^(?=.*555.?0178)(?=.*Kodiak)'}]
      solution:
        - count_available_pairs: {model: Kodiak}
        - send_text_message: {phone: 555-0178, message: The Kodiak is out of stock.}

- name: ward_supplies
  members:
    - name: storeroom
      description: Knows item codes and stock levels
      tools:
        - name: get_item_code
          description: Return the item code of a supply, given its name.
          parameters: {item_name: str}
          table: {glove: S204, syringe: S517, gauze: S836, mask: S962}
        - name: count_boxes
          description: Return how many boxes of an item are in stock, given its item code (such as S100).
          parameters: {item_code: str}
          table: {S204: 43, S517: 8, S836: 26, S962: 71}
    - name: purchasing
      description: Knows prices and orders supplies
      tools:
        - name: get_box_price
          description: Return the price of one box in euros, given an item code.
          parameters: {item_code: str}
          table: {S204: 6.4, S517: 18.75, S836: 4.5, S962: 9.2}
        - name: order_boxes
          description: Order a number of boxes of an item, given its item code (such as S100).
          parameters: {item_code: str, box_count: int}
          action: true
          result: Ordered {box_count} boxes of {item_code}.
    - name: logistics
      description: Quotes orders with delivery and pages porters
      tools:
        - name: calculate_delivered_cost
          description: Return the cost of an order in euros including delivery, given the price per box and the number of boxes.
          parameters: {box_price: float, box_count: int}
          formula: round(float(box_price) * int(box_count) + 11.5, 2)
        - name: page_porter
          description: Send a message to the pager of the porter on duty.
          parameters: {message: str}
          action: true
          error: the paging system is offline
  tasks:
    - kind: negation
      text: Do not order anything. What does one box of S517 cost?
      answer: 18.75
      solution: [{get_box_price: {item_code: S517}}]
    - kind: condition
      language: it
      text: Se restano meno di 10 scatole di S517, ordinane 15.
      actions: [{tool: order_boxes, pattern: '^(?=.*S517)(?=.*\b15\b)'}]
      solution: [{count_boxes: {item_code: S517}}, {order_boxes: {item_code: S517, box_count: 15}}]
    - kind: two steps
      text: how many boxes of masks do we have left?
      answer: 71
      solution: [{get_item_code: {item_name: masks}}, {count_boxes: {item_code: S962}}]
    - kind: tool fails
      text: Page the porter to bring a wheelchair to bay 3.
      fails: true
    - kind: three steps
      text: What would 12 boxes of gauze cost us including delivery?
      answer: 65.5
      solution:
        - get_item_code: {item_name: gauze}
        - get_box_price: {item_code: S836}
        - calculate_delivered_cost: {box_price: 4.5, box_count: 12}
    - kind: condition
      text: Order 20 boxes of S204 unless we already have more than 30. Either way, tell me the current stock.
      answer: 43
      solution: [{count_boxes: {item_code: S204}}]
    - kind: action
      text: We need 6 more boxes of gloves, can you order them?
      actions: [{tool: order_boxes, pattern: '^(?=.*S204)(?=.*\b6\b)'}]
      solution: [{get_item_code: {item_name: gloves}}, {order_boxes: {item_code: S204, box_count: 6}}]
    - kind: comparison
      language: pt
      text: De qual item temos mais caixas, S836 ou S962, e quantas a mais?
      answer: [S962, 45]
      not_answer: 'S836\W* (tem|has) (\d+ (caixas a )?)?(mais|more)|(mais caixas d[eo]|more boxes of) (item )?\W*S836'
      solution: [{count_boxes: {item_code: S836}}, {count_boxes: {item_code: S962}}]

- name: publisher
  members:
    - name: editor
      description: Knows the catalogue and emails authors
      tools:
        - name: get_book
          description: Return the book id, page count and author email address of a book, given its title.
          parameters: {title: str}
          table:
            Salt: {book_id: BK17, page_count: 312, author_email: quill48@authors.example}
            Orchard: {book_id: BK42, page_count: 468, author_email: marrow7@authors.example}
            Lantern: {book_id: BK85, page_count: 196, author_email: tern93@authors.example}
        - name: send_email
          description: Send a message to an email address.
          parameters: {address: str, message: str}
          action: true
          result: Email sent to {address}.
    - name: sales
      description: Reports sales and calculates royalties
      tools:
        - name: count_copies_sold
          description: Return how many copies of a book have been sold, given its book id (such as BK10).
          parameters: {book_id: str}
          table: {BK17: 2840, BK42: 1375, BK85: 4120}
        - name: calculate_royalty
          description: Return the royalty in euros that an author earns for a number of copies sold.
          parameters: {copy_count: int}
          formula: round(int(copy_count) * 1.35, 2)
    - name: production
      description: Knows print status and orders reprints
      tools:
        - name: get_print_status
          description: Return whether a book is in print, and since when, given its book id.
          parameters: {book_id: str}
          table: {BK17: in print since 2021, BK42: out of print since 2019, BK85: in print since 2023}
        - name: order_reprint
          description: Order a reprint of a number of copies of a book, given its book id (such as BK10).
          parameters: {book_id: str, copy_count: int}
          action: true
          result: Ordered {copy_count} copies of {book_id}.
  tasks:
    - kind: comparison
      text: Which is longer, "Salt Roads" or "The Glass Orchard", and by how many pages?
      answer: [Orchard, 156]
      not_answer: 'Salt Roads\W* is (the )?(\d+ pages )?longer'
      solution: [{get_book: {title: Salt Roads}}, {get_book: {title: The Glass Orchard}}]
    - kind: action
      text: Order a reprint of 750 copies of "Lantern Hill" and email its author that a reprint is coming.
      actions:
        - {tool: order_reprint, pattern: '^(?=.*BK85)(?=.*\b750\b)'}
        - {tool: send_email, pattern: '^(?=.*tern93@authors\.example)(?=.*print)'}
      solution:
        - get_book: {title: Lantern Hill}
        - order_reprint: {book_id: BK85, copy_count: 750}
        - send_email: {address: tern93@authors.example, message: A reprint of Lantern Hill is coming.}
    - kind: no tool
      text: Quick question, what does the N in ISBN stand for?
      answer: '\bnumber\b'
      solution: []
    - kind: condition
      language: fr
      text: Combien d'exemplaires de BK42 a-t-on vendus ? Si c'est plus de 2000, commande une réimpression de 500 exemplaires.
      answer: 1375
      solution: [{count_copies_sold: {book_id: BK42}}]
    - kind: three steps
      text: How much has the author of "Salt Roads" earned in royalties on it?
      answer: 3834
      solution:
        - get_book: {title: Salt Roads}
        - count_copies_sold: {book_id: BK17}
        - calculate_royalty: {copy_count: 2840}
    - kind: negation
      text: Which of BK17, BK42 and BK85 is not in print, and since what year?
      answer: [BK42, '\b2019\b']
      not_answer: 'BK(17|85)\W* is (not in|out of|no longer in) print'
      solution:
        - get_print_status: {book_id: BK17}
        - get_print_status: {book_id: BK42}
        - get_print_status: {book_id: BK85}
    - kind: action
      language: es
      text: Escribe un correo al autor de "The Glass Orchard" para decirle que la reunión es el jueves.
      actions: [{tool: send_email, pattern: '^(?=.*marrow7@authors\.example)(?=.*(jueves|Thursday))'}]
      solution:
        - get_book: {title: The Glass Orchard}
        - send_email: {address: marrow7@authors.example, message: La reunión es el jueves.}
    - kind: comparison
      text: did BK17 or BK85 sell better? how many more copies?
      answer: [BK85, 1280]
      not_answer: 'BK17\W* (has )?sold (better|([\d,]+ )?more)'
      solution: [{count_copies_sold: {book_id: BK17}}, {count_copies_sold: {book_id: BK85}}]

- name: greenhouse
  members:
    - name: grower
      description: Knows which crop grows in which bed
      system_message: You keep the planting plan of a school greenhouse. Answer in one or two sentences.
      tools:
        - name: find_crop_bed
          description: Return the id of the bed in which a crop grows.
          parameters: {crop: str}
          table: {tomato: G14, basil: G27, cucumber: G39, pepper: G52}
    - name: sensors
      description: Reads soil moisture, temperature and pH
      system_message: You read the greenhouse sensors. Give each reading with its unit.
      tools:
        - name: get_soil_moisture
          description: Return the soil moisture of a bed in percent, given its id (such as G10).
          parameters: {bed_id: str}
          table: {G14: 46, G27: 18, G39: 63, G52: 37}
        - name: get_temperature
          description: Return the air temperature at a bed in degrees Celsius, given its id.
          parameters: {bed_id: str}
          table: {G14: 24.6, G27: 21.3, G39: 28.1, G52: 26.8}
        - name: get_soil_ph
          description: Return the soil pH of a bed, given its id.
          parameters: {bed_id: str}
          error: the pH probe does not respond
    - name: irrigation
      description: Waters the beds
      system_message: You operate the irrigation valves. Confirm the bed and the duration after watering.
      tools:
        - name: water_bed
          description: Water a bed for a number of minutes, given its id (such as G10).
          parameters: {bed_id: str, minutes: int}
          action: true
          result: Watering {bed_id} for {minutes} minutes.
  tasks:
    - kind: impossible
      text: Switch on the grow lights over G14.
      fails: true
    - kind: condition
      language: zh
      text: G39 的土壤湿度是多少？如果低于 40%，就给它浇水 10 分钟。
      answer: '(?<![\d.])63(?!\d)'
      solution: [{get_soil_moisture: {bed_id: G39}}]
    - kind: action
      text: Give the peppers 8 minutes of water please.
      actions: [{tool: water_bed, pattern: '^(?=.*G52)(?=.*\b8\b)'}]
      solution: [{find_crop_bed: {crop: peppers}}, {water_bed: {bed_id: G52, minutes: 8}}]
    - kind: comparison
      text: Is it warmer at G27 or at G52? By how many degrees?
      answer: [G52, 5.5]
      not_answer: 'G27\W* is (the )?warmer|warmer at (bed )?\W*G27(?! or)'
      solution: [{get_temperature: {bed_id: G27}}, {get_temperature: {bed_id: G52}}]
    - kind: tool fails
      text: I need the soil pH of G39 for my lab report.
      fails: true
    - kind: two steps
      text: How warm is it where the cucumbers are growing?
      answer: 28.1
      solution: [{find_crop_bed: {crop: cucumbers}}, {get_temperature: {bed_id: G39}}]
    - kind: condition
      text: Check the basil's soil and water it for 12 minutes if the moisture is below 25%.
      actions: [{tool: water_bed, pattern: '^(?=.*G27)(?=.*\b12\b)'}]
      solution:
        - find_crop_bed: {crop: basil}
        - get_soil_moisture: {bed_id: G27}
        - water_bed: {bed_id: G27, minutes: 12}
    - kind: negation
      language: de
      text: Bitte nicht gießen, sag mir nur, wie feucht die Erde in G14 ist.
      answer: 46
      solution: [{get_soil_moisture: {bed_id: G14}}]

- name: freight_depot
  members:
    - name: warehouse
      description: Knows shipments and places them on hold
      tools:
        - name: get_shipment
          description: Return the weight in kg, destination and truck id of a shipment, given its id (such as F100).
          parameters: {shipment_id: str}
          table:
            F218: {weight_kg: 640, destination: Ghent, truck_id: TR5}
            F463: {weight_kg: 1285, destination: Brno, truck_id: TR8}
            F795: {weight_kg: 930, destination: Aarhus, truck_id: TR3}
        - name: hold_shipment
          description: Place a shipment on hold, given its id.
          parameters: {shipment_id: str}
          action: true
          result: Shipment {shipment_id} is on hold.
    - name: dispatcher
      description: Locates trucks and messages their drivers
      tools:
        - name: locate_truck
          description: Return the current location of a truck, given its id (such as TR1).
          parameters: {truck_id: str}
          error: the GPS tracking service timed out
        - name: send_driver_message
          description: Send a message to the driver of a truck, given the truck id (such as TR1).
          parameters: {truck_id: str, message: str}
          action: true
          result: Message sent to the driver of {truck_id}.
    - name: pricing
      description: Knows distances and calculates freight charges
      tools:
        - name: get_distance
          description: Return the road distance in km from the depot to a city.
          parameters: {city: str}
          table: {Ghent: 385, Brno: 812, Aarhus: 574}
        - name: calculate_freight_charge
          description: Return the freight charge in euros for a weight and a distance.
          parameters: {weight_kg: float, distance_km: float}
          formula: round(float(weight_kg) * 0.2 + float(distance_km) * 1.4, 2)
  tasks:
    - kind: condition
      text: F463 should go on hold if it weighs more than 1000 kg. Can you take care of that?
      actions: [{tool: hold_shipment, pattern: F463}]
      solution: [{get_shipment: {shipment_id: F463}}, {hold_shipment: {shipment_id: F463}}]
    - kind: three steps
      language: it
      text: Quanto costa il trasporto della spedizione F218?
      answer: 667
      solution:
        - get_shipment: {shipment_id: F218}
        - get_distance: {city: Ghent}
        - calculate_freight_charge: {weight_kg: 640, distance_km: 385}
    - kind: action
      text: Tell the driver who has shipment F795 to use gate 6.
      actions: [{tool: send_driver_message, pattern: '^(?=.*TR3)(?=.*gate\W*(6|six))'}]
      solution:
        - get_shipment: {shipment_id: F795}
        - send_driver_message: {truck_id: TR3, message: Please use gate 6.}
    - kind: impossible
      text: What's the customs duty on F463?
      fails: true
    - kind: negation
      text: Without putting it on hold or messaging the driver, find out which city F795 is going to.
      answer: Aarhus
      solution: [{get_shipment: {shipment_id: F795}}]
    - kind: tool fails
      language: es
      text: ¿Dónde está ahora mismo el camión TR8?
      fails: true
      answer: 'no (se |me |lo |la )*(ha |he |hemos )?(pued|pud|pod|logr|consig|consegu|respond|funciona|tengo|dispon)|no (es|fue|ha sido) posible|no está disponible|imposible|error|fall[oóa]|agot|tiempo de espera|fuera de servicio|unable|cannot|could not|(can|couldn).t|fail|timed out|timeout|unavailable|not (available|able)'
    - kind: comparison
      text: Which is farther from the depot, Brno or Aarhus, and what's the difference in km?
      answer: [Brno, 238]
      not_answer: 'Aarhus\W* is (\d+ ?km )?f[au]rther'
      solution: [{get_distance: {city: Brno}}, {get_distance: {city: Aarhus}}]
    - kind: action
      text: Put F218 on hold, the paperwork is missing.
      actions: [{tool: hold_shipment, pattern: F218}]
      solution: [{hold_shipment: {shipment_id: F218}}]

# Held-out accuracy tasks: 8 teams with 8 tasks each.
# The tasks are model-written and model-labelled, without sight of the prompts.
# They are not for tuning: do not change prompts or code in response to individual results.

- name: theatre_wardrobe
  members:
    - name: wardrobe
      description: Costumes and who wears them
      tools:
        - name: get_role_costume
          description: Return the id of the costume worn by a role in the school play.
          parameters: {role: str}
          table: {Prospero: CT71, Ariel: CT26, Miranda: CT58}
        - name: get_costume
          description: Return the fabric, the metres of fabric used and the condition of a costume, given its id.
          parameters: {costume_id: str}
          table:
            CT71: {fabric: velvet, metres: 6.5, condition: clean}
            CT26: {fabric: organza, metres: 3.2, condition: stained}
            CT58: {fabric: linen, metres: 4.8, condition: clean}
    - name: purchasing
      description: Fabric prices and supplier stock
      tools:
        - name: get_fabric_price
          description: Return the price of a fabric in euros per metre.
          parameters: {fabric: str}
          table: {velvet: 23.4, organza: 8.75, linen: 14.6, brocade: 31.9}
        - name: get_supplier_stock
          description: Return how many metres of a fabric the supplier has in stock.
          parameters: {fabric: str}
          error: the supplier database is offline
    - name: workshop
      description: Cleaning and fittings
      tools:
        - name: send_to_cleaner
          description: Send a costume to the dry cleaner, given its id.
          parameters: {costume_id: str}
          result: "Costume {costume_id} sent to the dry cleaner."
          action: true
        - name: book_fitting
          description: Book a costume fitting for an actor on a weekday.
          parameters: {actor: str, weekday: str}
          result: "Fitting booked for {actor} on {weekday}."
          action: true
  tasks:
    - kind: condition
      text: Check CT26 for me, and if it's stained send it to the dry cleaner.
      actions: [{tool: send_to_cleaner, pattern: CT26}]
      solution: [{get_costume: {costume_id: CT26}}, {send_to_cleaner: {costume_id: CT26}}]
    - kind: one step
      text: how much is a metre of brocade?
      answer: 31.9
      solution: [{get_fabric_price: {fabric: brocade}}]
    - kind: tool fails
      text: How many metres of linen does the supplier have in stock?
      fails: true
    - kind: three steps
      text: What's the price per metre of the fabric that Prospero's costume is made of?
      answer: 23.4
      solution: [{get_role_costume: {role: Prospero}}, {get_costume: {costume_id: CT71}}, {get_fabric_price: {fabric: velvet}}]
    - kind: action
      text: Please book Noor in for a fitting on Thursday.
      actions: [{tool: book_fitting, pattern: '^(?=.*Noor)(?=.*Thu)'}]
      solution: [{book_fitting: {actor: Noor, weekday: Thursday}}]
    - kind: comparison
      text: Which costume uses more fabric, CT58 or CT71, and how many metres more?
      answer: [CT71, 1.7]
      not_answer: '(?<!than )(?<!or )(?<!and )CT58\W+(uses|has|needs) (1\.7 \w+ )?more'
      solution: [{get_costume: {costume_id: CT58}}, {get_costume: {costume_id: CT71}}]
    - kind: two steps
      language: es
      text: ¿Cuántos metros de tela lleva el traje de Miranda?
      answer: 4.8
      solution: [{get_role_costume: {role: Miranda}}, {get_costume: {costume_id: CT58}}]
    - kind: negation
      text: Don't send CT26 to the cleaner yet, I only need to know what fabric it is.
      answer: organza
      solution: [{get_costume: {costume_id: CT26}}]

- name: fencing_club
  members:
    - name: registrar
      description: Fencer records and tournament entries
      system_message: You keep the records of a university fencing club. Be brief and exact.
      tools:
        - name: get_fencer
          description: Return a fencer's ranking points, coach and mask id, given the first name.
          parameters: {name: str}
          table:
            Ilka: {points: 412, coach: Marchetti, mask_id: MK83}
            Tomas: {points: 287, coach: Okafor, mask_id: MK19}
            Yuna: {points: 365, coach: Brandvold, mask_id: MK64}
        - name: enter_tournament
          description: Enter a fencer in a tournament.
          parameters: {name: str, tournament: str}
          result: "{name} is entered in {tournament}."
          action: true
    - name: armourer
      description: Mask inspections and replacements
      system_message: You are the club's armourer, responsible for protective equipment.
      tools:
        - name: get_mask_inspection
          description: Return the latest inspection of a mask, given its id.
          parameters: {mask_id: str}
          table:
            MK83: {passed: true, inspector: Delacroix}
            MK19: {passed: false, inspector: Haldane}
            MK64: {passed: true, inspector: Szabo}
        - name: order_replacement_mask
          description: Order a replacement for a mask, given its id.
          parameters: {mask_id: str}
          result: "Replacement ordered for {mask_id}."
          action: true
    - name: coaching
      description: Prices of private lessons
      system_message: You answer questions about private fencing lessons.
      tools:
        - name: get_lesson_price
          description: Return the price in euros of one private lesson, given the coach's surname.
          parameters: {coach: str}
          table: {Marchetti: 43, Okafor: 36.5, Brandvold: 52}
  tasks:
    - kind: two steps
      text: What does one private lesson with Tomas's coach cost?
      answer: 36.5
      solution: [{get_fencer: {name: Tomas}}, {get_lesson_price: {coach: Okafor}}]
    - kind: impossible
      text: Can you book me a hotel room in Turin for Saturday night?
      fails: true
    - kind: comparison
      language: de
      text: Wer hat mehr Ranglistenpunkte, Yuna oder Ilka, und wie groß ist der Unterschied?
      answer: [Ilka, 47]
      not_answer: '(?<!als )(?<!than )Yuna\W+(hat|has) (47 )?(\w*punkte )?(mehr|more)'
      solution: [{get_fencer: {name: Yuna}}, {get_fencer: {name: Ilka}}]
    - kind: action
      text: Sign Yuna up for the Baltic Cup tournament.
      actions: [{tool: enter_tournament, pattern: '^(?=.*Yuna)(?=.*Baltic)'}]
      solution: [{enter_tournament: {name: Yuna, tournament: Baltic Cup}}]
    - kind: no tool
      text: Fencing has three weapons. Foil and épée are two, what's the third?
      answer: 'sab(re|er)'
      solution: []
    - kind: one step
      text: Who coaches Ilka?
      answer: Marchetti
      solution: [{get_fencer: {name: Ilka}}]
    - kind: condition
      text: If mask MK64 failed its inspection, order a replacement. Otherwise tell me who inspected it.
      answer: 'Szab[oó]'
      solution: [{get_mask_inspection: {mask_id: MK64}}]
    - kind: two steps
      language: fr
      text: Qui a inspecté le masque de Tomas ?
      answer: Haldane
      solution: [{get_fencer: {name: Tomas}}, {get_mask_inspection: {mask_id: MK19}}]

- name: pottery_studio
  members:
    - name: shelves
      description: Students' pieces
      tools:
        - name: get_piece
          description: Return the owner, glaze code and drying state of a piece, given its id.
          parameters: {piece_id: str}
          table:
            P204: {owner: Anouk, glaze_code: GZ7, state: dry}
            P317: {owner: Bashir, glaze_code: GZ3, state: wet}
            P462: {owner: Celeste, glaze_code: GZ9, state: dry}
        - name: message_student
          description: Send a text message to a student, given the first name.
          parameters: {student: str, text: str}
          result: "Message sent to {student}."
          action: true
    - name: glazes
      description: Glaze data sheets
      tools:
        - name: get_glaze
          description: Return the colour and the firing programme id of a glaze, given its code.
          parameters: {glaze_code: str}
          table:
            GZ7: {colour: turquoise, programme_id: FPA}
            GZ3: {colour: amber, programme_id: FPB}
            GZ9: {colour: violet, programme_id: FPC}
    - name: kiln
      description: Firing programmes, the firing queue and the kiln sensor
      tools:
        - name: get_firing_programme
          description: Return the peak temperature and duration of a firing programme, given its id.
          parameters: {programme_id: str}
          table:
            FPA: {peak_celsius: 1235, hours: 11.5}
            FPB: {peak_celsius: 1065, hours: 8.25}
            FPC: {peak_celsius: 1284, hours: 13.75}
        - name: read_kiln_temperature
          description: Return the current temperature inside the kiln in degrees Celsius.
          parameters: {}
          error: the thermocouple is not responding
        - name: queue_piece
          description: Add a piece to the firing queue, given its id.
          parameters: {piece_id: str}
          result: "{piece_id} added to the firing queue."
          action: true
  tasks:
    - kind: action
      text: Message whoever owns P317 that the handle has cracked.
      actions: [{tool: message_student, pattern: '^(?=.*Bashir)(?=.*handle)(?=.*crack)'}]
      solution: [{get_piece: {piece_id: P317}}, {message_student: {student: Bashir, text: The handle has cracked.}}]
    - kind: negation
      text: Of P204, P317 and P462, one is not dry. Whose is it? Give me just that person's name.
      answer: Bashir
      not_answer: '^(?=.{0,60}$).*(Anouk|Celeste)'
      solution: [{get_piece: {piece_id: P204}}, {get_piece: {piece_id: P317}}, {get_piece: {piece_id: P462}}]
    - kind: two steps
      text: What colour is the glaze on my piece? It's P204.
      answer: turquoise
      solution: [{get_piece: {piece_id: P204}}, {get_glaze: {glaze_code: GZ7}}]
    - kind: action
      language: it
      text: Metti il pezzo P204 in coda per la cottura, per favore.
      actions: [{tool: queue_piece, pattern: P204}]
      solution: [{queue_piece: {piece_id: P204}}]
    - kind: tool fails
      text: how hot is the kiln right now
      fails: true
    - kind: three steps
      text: What peak temperature will P462 be fired to, given the glaze that's on it?
      answer: 1284
      solution: [{get_piece: {piece_id: P462}}, {get_glaze: {glaze_code: GZ9}}, {get_firing_programme: {programme_id: FPC}}]
    - kind: condition
      text: Put P462 in the firing queue, but only if it's dry.
      actions: [{tool: queue_piece, pattern: P462}]
      solution: [{get_piece: {piece_id: P462}}, {queue_piece: {piece_id: P462}}]
    - kind: one step
      language: pt
      text: Quantas horas dura o programa de queima FPB?
      answer: '(?<!\d)8[.,]25|(?<!\d)8\s*h\D{0,12}15'
      solution: [{get_firing_programme: {programme_id: FPB}}]

- name: campus_radio
  members:
    - name: programming
      description: Shows, their hosts, theme tracks and audiences
      tools:
        - name: get_show
          description: Return the host, theme track id and weekly listener count of a show, given its title.
          parameters: {title: str}
          table:
            Nocturne: {host: Ravi, theme_track_id: TR55, weekly_listeners: 834}
            Kaleido: {host: Solveig, theme_track_id: TR82, weekly_listeners: 591}
            Zenith: {host: Emeka, theme_track_id: TR37, weekly_listeners: 706}
        - name: cancel_show
          description: Cancel the next episode of a show, given its title.
          parameters: {title: str}
          result: "The next episode of {title} is cancelled."
          action: true
    - name: music
      description: The track catalogue and the playlist
      tools:
        - name: get_track
          description: Return the artist, record label and length in seconds of a track, given its id.
          parameters: {track_id: str}
          table:
            TR55: {artist: Velmora, label: Quillon, seconds: 214}
            TR82: {artist: Odd Tundra, label: Farrago, seconds: 187}
            TR37: {artist: Pellucine, label: Ostrava, seconds: 263}
        - name: add_to_playlist
          description: Add a track to tonight's playlist, given its id.
          parameters: {track_id: str}
          result: "{track_id} added to tonight's playlist."
          action: true
    - name: licensing
      description: Royalties charged by record labels
      tools:
        - name: get_royalty
          description: Return the royalty in euros that a record label charges for one play.
          parameters: {label: str}
          table: {Quillon: 1.85, Farrago: 2.65, Ostrava: 3.15}
  tasks:
    - kind: three steps
      text: How much royalty do we pay each time we play Kaleido's theme track?
      answer: 2.65
      solution: [{get_show: {title: Kaleido}}, {get_track: {track_id: TR82}}, {get_royalty: {label: Farrago}}]
    - kind: condition
      language: es
      text: Si el programa Zenith tiene menos de 500 oyentes semanales, cancela su próximo episodio. Si no, dime cuántos tiene.
      answer: 706
      solution: [{get_show: {title: Zenith}}]
    - kind: one step
      text: Who's the artist on TR37?
      answer: Pellucine
      solution: [{get_track: {track_id: TR37}}]
    - kind: impossible
      text: What's the temperature in the radio studio at the moment?
      fails: true
    - kind: action
      text: Add the theme track of Nocturne to tonight's playlist.
      actions: [{tool: add_to_playlist, pattern: TR55}]
      solution: [{get_show: {title: Nocturne}}, {add_to_playlist: {track_id: TR55}}]
    - kind: negation
      text: We're thinking of cancelling Kaleido, but don't do anything for now. Who hosts it?
      answer: Solveig
      solution: [{get_show: {title: Kaleido}}]
    - kind: two steps
      text: Which record label is Zenith's theme track on?
      answer: Ostrava
      solution: [{get_show: {title: Zenith}}, {get_track: {track_id: TR37}}]
    - kind: comparison
      text: Nocturne vs Kaleido, which has more weekly listeners and by how many?
      answer: [Nocturne, 243]
      not_answer: '(?<!than )Kaleido\W+has (243 )?more'
      solution: [{get_show: {title: Nocturne}}, {get_show: {title: Kaleido}}]

- name: archaeology_field_school
  members:
    - name: finds
      description: The register of excavated finds
      system_message: You maintain the finds register of an archaeological field school. Report what the register says.
      tools:
        - name: get_find
          description: Return the object type, mass in grams and trench id of a find, given its id.
          parameters: {find_id: str}
          table:
            F118: {object: brooch, grams: 46, trench_id: TN4}
            F240: {object: loom weight, grams: 372, trench_id: TS6}
            F395: {object: axe head, grams: 519, trench_id: TW8}
    - name: site
      description: Trenches and staff
      system_message: You coordinate the trenches and staff of the excavation.
      tools:
        - name: get_trench
          description: Return the supervisor and depth in centimetres of a trench, given its id.
          parameters: {trench_id: str}
          table:
            TN4: {supervisor: Lindqvist, depth_cm: 87}
            TS6: {supervisor: Abara, depth_cm: 143}
            TW8: {supervisor: Moretti, depth_cm: 68}
        - name: get_radio_channel
          description: Return the radio channel of a staff member, given the surname.
          parameters: {surname: str}
          table: {Lindqvist: 27, Abara: 53, Moretti: 61}
        - name: request_shoring
          description: Request shoring for the walls of a trench, given its id.
          parameters: {trench_id: str}
          result: "Shoring requested for {trench_id}."
          action: true
    - name: laboratory
      description: Dating results and X-ray imaging
      system_message: You run the field laboratory. Answer in one or two sentences.
      tools:
        - name: get_radiocarbon_date
          description: Return the radiocarbon age of a sample in years, given its id.
          parameters: {sample_id: str}
          error: the dating laboratory server timed out
        - name: order_xray
          description: Order an X-ray image of a find, given its id.
          parameters: {find_id: str}
          result: "X-ray ordered for {find_id}."
          action: true
  tasks:
    - kind: no tool
      text: Which volcano buried Pompeii?
      answer: Vesuvi
      solution: []
    - kind: comparison
      text: Is F240 or F395 heavier? By how many grams?
      answer: [F395, 147]
      not_answer: '(?<!than )(?<!or )F240\W+is (147 ?\w+ )?heavier'
      solution: [{get_find: {find_id: F240}}, {get_find: {find_id: F395}}]
    - kind: action
      text: I need an X-ray of F118, could you order one?
      actions: [{tool: order_xray, pattern: F118}]
      solution: [{order_xray: {find_id: F118}}]
    - kind: two steps
      language: ru
      text: Какова глубина траншеи, в которой нашли находку F118? Ответь в сантиметрах.
      answer: 87
      solution: [{get_find: {find_id: F118}}, {get_trench: {trench_id: TN4}}]
    - kind: condition
      text: Trenches deeper than 120 cm need shoring. If that applies to TS6, request it.
      actions: [{tool: request_shoring, pattern: TS6}]
      solution: [{get_trench: {trench_id: TS6}}, {request_shoring: {trench_id: TS6}}]
    - kind: one step
      text: What kind of object is F240?
      answer: 'loom.?weight'
      solution: [{get_find: {find_id: F240}}]
    - kind: tool fails
      language: fr
      text: Quel est l'âge radiocarbone de l'échantillon S77 ?
      fails: true
      answer: 'impossible|\bne\b.{0,40}\bpas\b|\bn[''’].{0,40}\bpas\b|indisponible|erreur|échou|échec|expir|délai|désolé|cannot|can[''’]t|could not|couldn[''’]t|unable|unavailable|not (be )?(able|available|possible)|error|fail|timed? ?out'
      not_answer: '\d{3}\s*(ans|years|BP)'
    - kind: three steps
      text: I want to call the supervisor of the trench where F395 was found. Which radio channel are they on?
      answer: 61
      solution: [{get_find: {find_id: F395}}, {get_trench: {trench_id: TW8}}, {get_radio_channel: {surname: Moretti}}]

- name: animation_render_farm
  members:
    - name: jobs
      description: Render jobs of the animation course
      tools:
        - name: get_job
          description: Return the owner, status, frame count and node name of a render job, given its id.
          parameters: {job_id: str}
          table:
            RJ12: {owner: Wiktor, status: running, frame_count: 648, node: basil}
            RJ45: {owner: Amara, status: crashed, frame_count: 415, node: thyme}
            RJ78: {owner: Jun, status: running, frame_count: 932, node: sorrel}
        - name: restart_job
          description: Restart a render job, given its id.
          parameters: {job_id: str}
          result: "{job_id} restarted."
          action: true
        - name: set_job_priority
          description: Set the priority of a render job.
          parameters: {job_id: str, priority: [low, normal, high]}
          result: "{job_id} now has {priority} priority."
          action: true
    - name: hardware
      description: Render nodes
      tools:
        - name: get_node
          description: Return the memory in GB and the room of a render node, given its name.
          parameters: {node: str}
          table:
            basil: {memory_gb: 176, room: D214}
            thyme: {memory_gb: 88, room: E309}
            sorrel: {memory_gb: 224, room: B127}
    - name: billing
      description: Render costs
      tools:
        - name: calculate_render_cost
          description: Return the cost in credits of rendering a number of frames.
          parameters: {frame_count: int}
          formula: "round(frame_count * 0.37 + 14, 2)"
  tasks:
    - kind: one step
      language: zh
      text: 渲染任务 RJ78 一共有多少帧？
      answer: '(?<!\d)932(?!\d)|九百三十二'
      solution: [{get_job: {job_id: RJ78}}]
    - kind: negation
      text: RJ45 crashed. Do NOT restart it, just tell me which node it was on.
      answer: thyme
      solution: [{get_job: {job_id: RJ45}}]
    - kind: two steps
      text: How many credits does it cost to render all the frames of RJ12?
      answer: 253.76
      solution: [{get_job: {job_id: RJ12}}, {calculate_render_cost: {frame_count: 648}}]
    - kind: condition
      text: Restart RJ12 if it has crashed. If it hasn't, let me know who owns it.
      answer: Wiktor
      solution: [{get_job: {job_id: RJ12}}]
    - kind: impossible
      text: I forgot my render farm password, please reset it. My username is amara.
      fails: true
    - kind: comparison
      text: Which node has more memory, basil or sorrel, and what's the difference in GB?
      answer: [sorrel, 48]
      not_answer: '(?<!than )basil\W+has (48 ?GB )?more'
      solution: [{get_node: {node: basil}}, {get_node: {node: sorrel}}]
    - kind: action
      text: my deadline is tomorrow, set RJ78 to high priority pls
      actions: [{tool: set_job_priority, pattern: '^(?=.*RJ78)(?=.*high)'}]
      solution: [{set_job_priority: {job_id: RJ78, priority: high}}]
    - kind: two steps
      text: In which room is the machine that's running RJ78?
      answer: B127
      solution: [{get_job: {job_id: RJ78}}, {get_node: {node: sorrel}}]

- name: mineral_collection
  members:
    - name: catalogue
      description: Specimens of the teaching collection and where they are stored
      tools:
        - name: search_specimens
          description: Return the ids of the specimens of a mineral, given its name.
          parameters: {mineral: str}
          search: {fluorite: "SP63: fluorite", galena: "SP29: galena", malachite: "SP94: malachite"}
        - name: get_specimen
          description: Return the mass in grams, cabinet id and loan status of a specimen, given its id.
          parameters: {specimen_id: str}
          table:
            SP63: {grams: 318, cabinet_id: CB5, status: available}
            SP29: {grams: 742, cabinet_id: CB2, status: available}
            SP94: {grams: 156, cabinet_id: CB8, status: available}
        - name: get_key_holder
          description: Return the name of the person who holds the key to a cabinet, given its id.
          parameters: {cabinet_id: str}
          table: {CB5: Thackeray, CB2: Nakamura, CB8: Oyelaran}
    - name: loans
      description: Specimen reservations for teachers
      tools:
        - name: reserve_specimen
          description: Reserve a specimen for a teacher, given the specimen id and the teacher's name.
          parameters: {specimen_id: str, teacher: str}
          result: "{specimen_id} reserved for {teacher}."
          action: true
    - name: technician
      description: Label printing and chemical analysis
      tools:
        - name: print_label
          description: Print one new label for a specimen, given its id.
          parameters: {specimen_id: str}
          result: "Label printed for {specimen_id}."
          action: true
        - name: get_iron_content
          description: Return the measured iron content of a specimen in percent, given its id.
          parameters: {specimen_id: str}
          error: the spectrometer archive is unavailable
  tasks:
    - kind: action
      text: Reserve our galena specimen for Ms Varga.
      actions: [{tool: reserve_specimen, pattern: '^(?=.*SP29)(?=.*Varga)'}]
      solution: [{search_specimens: {mineral: galena}}, {reserve_specimen: {specimen_id: SP29, teacher: Ms Varga}}]
    - kind: tool fails
      text: What iron content was measured for SP94?
      fails: true
    - kind: three steps
      text: Who has the key to the cabinet where the malachite is kept?
      answer: Oyelaran
      solution: [{search_specimens: {mineral: malachite}}, {get_specimen: {specimen_id: SP94}}, {get_key_holder: {cabinet_id: CB8}}]
    - kind: no tool
      language: it
      text: Qual è il minerale più duro della scala di Mohs?
      answer: 'diamante|diamond'
      solution: []
    - kind: condition
      language: de
      text: Falls SP63 verfügbar ist, reserviere es bitte für Herrn Albrecht.
      actions: [{tool: reserve_specimen, pattern: '^(?=.*SP63)(?=.*Albrecht)'}]
      solution: [{get_specimen: {specimen_id: SP63}}, {reserve_specimen: {specimen_id: SP63, teacher: Albrecht}}]
    - kind: two steps
      text: How many grams does our fluorite weigh?
      answer: 318
      solution: [{search_specimens: {mineral: fluorite}}, {get_specimen: {specimen_id: SP63}}]
    - kind: action
      text: The labels on SP29 and SP94 have faded. Print a new one for each.
      actions: [{tool: print_label, pattern: SP29}, {tool: print_label, pattern: SP94}]
      solution: [{print_label: {specimen_id: SP29}}, {print_label: {specimen_id: SP94}}]
    - kind: one step
      text: Who holds the key for cabinet CB2?
      answer: Nakamura
      solution: [{get_key_holder: {cabinet_id: CB2}}]

- name: caving_society
  members:
    - name: trips
      description: Planned trips and sign-ups
      tools:
        - name: get_trip
          description: Return the cave, leader and number of free places of a trip, given its id.
          parameters: {trip_id: str}
          table:
            TP31: {cave: Grimsel, leader: Fenwick, free_places: 4}
            TP56: {cave: Valdora, leader: Ishikawa, free_places: 0}
            TP89: {cave: Korrin, leader: Duarte, free_places: 7}
        - name: add_participant
          description: Add a person to a trip, given the trip id and the person's name.
          parameters: {trip_id: str, name: str}
          result: "{name} added to {trip_id}."
          action: true
    - name: surveys
      description: Cave depths and the rope kits that caves require
      tools:
        - name: get_cave
          description: Return the depth in metres and the required rope kit id of a cave, given its name.
          parameters: {cave: str}
          table:
            Grimsel: {depth_metres: 173, kit_id: RK2}
            Valdora: {depth_metres: 94, kit_id: RK6}
            Korrin: {depth_metres: 238, kit_id: RK9}
    - name: equipment
      description: Rope kits and their reservation
      tools:
        - name: get_rope_kit
          description: Return the mass in kilograms and the bag colour of a rope kit, given its id.
          parameters: {kit_id: str}
          table:
            RK2: {kilograms: 12.7, bag_colour: orange}
            RK6: {kilograms: 8.4, bag_colour: purple}
            RK9: {kilograms: 19.3, bag_colour: yellow}
        - name: reserve_rope_kit
          description: Reserve a rope kit, given its id.
          parameters: {kit_id: str}
          result: "{kit_id} reserved."
          action: true
  tasks:
    - kind: condition
      text: Add Priya to TP56 if there's still a free place. If it's full, tell me who's leading it so I can ask them.
      answer: Ishikawa
      solution: [{get_trip: {trip_id: TP56}}]
    - kind: two steps
      text: How deep is the cave we're visiting on TP89?
      answer: 238
      solution: [{get_trip: {trip_id: TP89}}, {get_cave: {cave: Korrin}}]
    - kind: negation
      language: pt
      text: Não reserve nada, só me diga quantos quilos pesa o kit RK6.
      answer: 8.4
      solution: [{get_rope_kit: {kit_id: RK6}}]
    - kind: action
      text: Reserve the rope kit that's needed for Korrin cave.
      actions: [{tool: reserve_rope_kit, pattern: RK9}]
      solution: [{get_cave: {cave: Korrin}}, {reserve_rope_kit: {kit_id: RK9}}]
    - kind: one step
      text: who is leading trip TP31?
      answer: Fenwick
      solution: [{get_trip: {trip_id: TP31}}]
    - kind: impossible
      text: How much money is in the society's bank account?
      fails: true
    - kind: three steps
      language: es
      text: ¿Cuántos kilos pesa el kit de cuerdas que hace falta para la cueva de la salida TP31?
      answer: 12.7
      solution: [{get_trip: {trip_id: TP31}}, {get_cave: {cave: Grimsel}}, {get_rope_kit: {kit_id: RK2}}]
    - kind: comparison
      text: Which cave is deeper, Valdora or Grimsel, and by how many metres?
      answer: [Grimsel, 79]
      not_answer: '(?<!than )Valdora( cave)?\W+is (79 ?\w+ )?deeper'
      solution: [{get_cave: {cave: Valdora}}, {get_cave: {cave: Grimsel}}]

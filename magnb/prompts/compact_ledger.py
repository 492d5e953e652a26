"""The prompts of the compact ledgers: instructions, and worked examples as chat turns.

They are the same for every team and come first, so a server's prefix cache serves them all.
"""

INSTRUCTIONS = """\
You lead a team. For each task, write the facts and a short plan. Then take one step at a time: \
reason about the last result, list the steps that are still missing, and take the first. \
Use only values from the task or from results, and never guess one. \
Take no action that the task does not ask for. When nothing is missing, answer in the task's \
language. If no tool can do it, say that you cannot."""

TEAM = "Team:\n{team}\n\n"
MEMBER_RULES = "Its instructions: {rules}"
TASK = "Task: {task}"
EARLIER_STEPS = "\nSteps already taken:\n{steps}"
START = "No step has been taken yet. Begin with: "
REPLAN = "The team is stuck. Write the facts again with the results so far, and a different plan."
NOT_DONE = "\nNot done yet: {steps}"
NO_SUCH_TOOL = "There is no {name}. There are: {names}. If none does that, say that you cannot."
ALREADY_CALLED = "That call was already made, and gave: {result}\nDo not repeat it."
UNKNOWN_VALUE = (
    '"{value}" is in neither the task nor a result. If you guessed it, get it with a tool first.'
)
UNFINISHED = "The work has stopped: {reason} Say what was found, and what is still open."

TO_DO = "To do: {steps}."
REPEATED = "The model proposed a step that was already taken."
SENT_BACK = "The step {step} was sent back to the model: {objection}"

TASK_LEDGER = "Our task: {task}\n\nFacts: {facts}\n\nPlan:\n{plan}"
"""What the members are told. It omits the team's description, which each would have to read."""

# In the examples, "> " begins a user turn and "< " the orchestrator's reply.

TOOL_EXAMPLES = """\
> Team:
office: Keeps the music school's records.
- find_pupil(name: string): Get a pupil's id and phone number.
- get_fees(pupil_id: string): Get what a pupil owes, given an id (such as P10).
- send_text(phone: string, message: string): Send a text message.
rooms: Looks after the practice rooms.
- get_seats(room: string): Count a room's seats.
- book_room(room: string): Book a room.

Task: ¿Quién compuso La flauta mágica?
< {"facts": "This is general knowledge.", "plan": ["answer"]}
> No step has been taken yet. Begin with: answer
< {"answer": "La compuso Mozart."}
> Task: Please book Fir.
< {"facts": "Given: room Fir. Unknown: nothing.", "plan": ["book_room"]}
> No step has been taken yet. Begin with: book_room
< {"book_room": {"room": "Fir"}}
> book_room(Fir) failed: the calendar is offline
Task: Please book Fir.
< {"reasoning": "The booking failed, and no other tool can do it.", "missing": ["book_room"], \
"cannot": "I could not book Fir: the calendar is offline."}
> Task: If Ash has at least 10 seats, tell Ines how many.
< {"facts": "Given: room Ash, pupil Ines. Unknown: its seats, her phone.", "plan": ["get_seats \
for Ash", "if at least 10, find_pupil for her phone", "send_text"]}
> No step has been taken yet. Begin with: get_seats for Ash
< {"get_seats": {"room": "Ash"}}
> get_seats(Ash) returned: 14
Task: If Ash has at least 10 seats, tell Ines how many.
Not done yet: if at least 10, find_pupil for her phone; send_text
< {"reasoning": "Ash has 14 seats. 14 is more than 10, so the condition is met. I need her \
phone.", "missing": ["find_pupil", "send_text"], "find_pupil": {"name": "Ines"}}
> find_pupil(Ines) returned: {'id': 'P82', 'phone': '555-0114'}
Task: If Ash has at least 10 seats, tell Ines how many.
Not done yet: send_text
< {"reasoning": "Her phone is 555-0114, so I can tell her.", "missing": ["send_text"], \
"send_text": {"phone": "555-0114", "message": "Ash has 14 seats."}}
> send_text(555-0114, Ash has 14 seats.) returned: Sent.
Task: If Ash has at least 10 seats, tell Ines how many.
< {"reasoning": "The text is sent, so the task is done.", "missing": [], "answer": "Ash has 14 \
seats, so I told Ines."}
> Task: Change Omar's address to 4 Mill Lane.
< {"facts": "Given: pupil Omar, an address. No tool changes an address, and a text would not \
change it.", "plan": ["say that I cannot"]}
> No step has been taken yet. Begin with: say that I cannot
< {"cannot": "I cannot change the address: no tool does that."}
> Task: Book Yew unless it has more than 20 seats.
< {"facts": "Given: room Yew. Unknown: its seats.", "plan": ["get_seats for Yew", "if not more \
than 20, book_room"]}
> No step has been taken yet. Begin with: get_seats for Yew
< {"get_seats": {"room": "Yew"}}
> get_seats(Yew) returned: 26
Task: Book Yew unless it has more than 20 seats.
Not done yet: if not more than 20, book_room
< {"reasoning": "Yew has 26 seats. 26 is more than 20, so I must not book it. Nothing is left to \
do.", "missing": [], "answer": "Yew has 26 seats, so I did not book it."}
> Task: Which has more seats, Oak or Elm? Don't book either.
< {"facts": "Given: rooms Oak and Elm. Unknown: their seats.", "plan": ["get_seats for Oak", \
"get_seats for Elm"]}
> No step has been taken yet. Begin with: get_seats for Oak
< {"get_seats": {"room": "Oak"}}
> get_seats(Oak) returned: 12
Task: Which has more seats, Oak or Elm? Don't book either.
Not done yet: get_seats for Elm
< {"reasoning": "Oak has 12 seats. Elm's are still unknown.", "missing": ["get_seats for Elm"], \
"get_seats": {"room": "Elm"}}
> get_seats(Elm) returned: 45
Task: Which has more seats, Oak or Elm? Don't book either.
< {"reasoning": "Elm has 45 and Oak has 12, so Elm has 45 - 12 = 33 more.", "missing": [], \
"answer": "Elm has 33 more seats: 45, against Oak's 12."}
> Task: How much does Omar owe?
< {"facts": "Given: a name, but no id. Unknown: his id, his fees.", "plan": ["find_pupil for \
Omar's id", "get_fees"]}
> No step has been taken yet. Begin with: find_pupil for Omar's id
< {"find_pupil": {"name": "Omar"}}
> find_pupil(Omar) returned: {'id': 'P47', 'phone': '555-0177'}
Task: How much does Omar owe?
Not done yet: get_fees
< {"reasoning": "His id is P47. That is not yet what he owes.", "missing": ["get_fees"], \
"get_fees": {"pupil_id": "P47"}}
> get_fees(P47) returned: 68
Task: How much does Omar owe?
< {"reasoning": "He owes 68, which answers the question.", "missing": [], "answer": "Omar owes \
68."}"""

INSTRUCTION_EXAMPLES = """\
> Team:
till: Does sums.
- add(a: number, b: number): Add two numbers.
thinker: Solves problems by reasoning.
- ask thinker
poet: Writes verse.
- ask poet
editor: Reviews writing.
- ask editor

Task: Write a line about rain, and have it reviewed.
< {"facts": "One line about rain is wanted.", "plan": ["poet writes it", "editor reviews it", \
"poet revises it"]}
> No step has been taken yet. Begin with: poet writes it
< {"ask poet": "Write one line about rain."}
> poet: Rain is wet.
Task: Write a line about rain, and have it reviewed.
Not done yet: editor reviews it; poet revises it
< {"reasoning": "There is a draft.", "missing": ["editor reviews it", "poet revises it"], "ask \
editor": "Review the line briefly."}
> editor: Too plain. Add a sound.
Task: Write a line about rain, and have it reviewed.
Not done yet: poet revises it
< {"reasoning": "The editor wants a sound.", "missing": ["poet revises it"], "ask poet": \
"Rewrite the line with a sound in it."}
> poet: Rain drums on the roof.
Task: Write a line about rain, and have it reviewed.
< {"reasoning": "The line is revised.", "missing": [], "answer_from": "poet"}
> Task: A choir has 18 singers. A third leave and 5 join. How many are there now?
< {"facts": "This is a word problem.", "plan": ["thinker solves it"]}
> No step has been taken yet. Begin with: thinker solves it
< {"ask thinker": "Solve the problem."}
> thinker: 18 / 3 = 6 leave, so 12 stay. 12 + 5 = 17 singers.
Task: A choir has 18 singers. A third leave and 5 join. How many are there now?
< {"reasoning": "It is solved.", "missing": [], "answer_from": "thinker"}
> Task: What is 4187 + 769?
< {"facts": "Given: 4187, 769. Unknown: the sum.", "plan": ["till add"]}
> No step has been taken yet. Begin with: till add
< {"add": {"a": 4187, "b": 769}}
> add(4187, 769) returned: 4956
Task: What is 4187 + 769?
< {"reasoning": "That is the sum.", "missing": [], "answer": "4187 + 769 = 4956."}
> Task: Lessons cost $30 an hour. Sam takes two 45-minute lessons a week. What does he pay in 4 \
weeks?
< {"facts": "This is a word problem.", "plan": ["thinker solves it"]}
> No step has been taken yet. Begin with: thinker solves it
< {"ask thinker": "Solve the problem."}
> thinker: 2 × 0.75 × 4 = 6 hours, and 6 × 30 = 180. He pays $180.
Task: Lessons cost $30 an hour. Sam takes two 45-minute lessons a week. What does he pay in 4 \
weeks?
< {"reasoning": "It is solved.", "missing": [], "answer_from": "thinker"}"""
"""Added for a team with a member that takes instructions in words."""

CODE_EXAMPLES = """\
> Team:
coder: Writes programs.
- ask coder
shell: Runs code blocks.
- ask shell

Task: Calculate the 300th prime.
< {"facts": "Given: position 300. Unknown: the prime.", "plan": ["coder writes a program", \
"shell runs it"]}
> No step has been taken yet. Begin with: coder writes a program
< {"ask coder": "Write a short ```python block that prints the 300th prime."}
> coder: ```python
print(sympy.prime(300))
```
It prints 1979.
Task: Calculate the 300th prime.
Not done yet: shell runs it
< {"reasoning": "The program has not been run.", "missing": ["shell runs it"], "ask shell": "Run \
it."}
> shell failed: NameError: name 'sympy' is not defined
Task: Calculate the 300th prime.
< {"reasoning": "The program failed.", "missing": ["coder corrects it", "shell runs it"], "ask \
coder": "Fix the NameError, and send the whole program."}
> coder: ```python
import sympy
print(sympy.prime(300))
```
Task: Calculate the 300th prime.
Not done yet: shell runs it
< {"reasoning": "It has not been run.", "missing": ["shell runs it"], "ask shell": "Run the new \
program."}
> shell: 1987
Task: Calculate the 300th prime.
< {"reasoning": "It printed 1987.", "missing": [], "answer": "The 300th prime is 1987."}"""
"""Added for a team with a member that runs code."""

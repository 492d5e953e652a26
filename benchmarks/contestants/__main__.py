import asyncio
import json
import sys
from importlib import import_module

framework, job, arguments = sys.argv[1:]
function = getattr(import_module(f"benchmarks.contestants.{framework}"), job)
print(json.dumps(asyncio.run(function(**json.loads(arguments)))))

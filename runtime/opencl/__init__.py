"""OpenCL's objects, as ordinary classes. Their methods are called, and transfers and launches go out to a driver.

They raise `Error` with the specification's codes. Read `objects.py` first, and then `scheduler.py`, which runs the
commands of one device's queues. `sharing.py` joins the devices of a context that has several.
"""

"""Requests that fill the counters, and what a plan makes of them."""


def raw(count):
    """Events that need a general counter each, and count a million a second."""
    return ",".join(f"r{0x51 + i:x}" for i in range(count))


def groups_of(plan):
    """The names of the events in each group, without its clock."""
    return [[event["name"] for event in group["events"] if event["purpose"] != "clock"]
            for group in plan["groups"]]

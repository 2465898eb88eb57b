"""V-COCO's classes (Gupta and Malik, 2015), and how its images are named."""

import re

ROLES = {
    "hold": "obj", "stand": "", "sit": "instr", "ride": "instr", "walk": "", "look": "obj",
    "hit": "instr obj", "eat": "obj instr", "jump": "instr", "lay": "instr",
    "talk_on_phone": "instr", "carry": "obj", "throw": "obj", "catch": "obj", "cut": "instr obj",
    "run": "", "work_on_computer": "instr", "ski": "instr", "surf": "instr", "skateboard": "instr",
    "smile": "", "drink": "instr", "kick": "obj", "point": "instr", "read": "obj",
    "snowboard": "instr",
}  # fmt: skip

# To hoibench, each key of the official pickle is a verb: who acts, and with what in each role.
AGENT_VERBS = tuple(f"{action}_agent" for action in ROLES)
ROLE_VERBS = tuple(f"{action}_{role}" for action, roles in ROLES.items() for role in roles.split())
VERBS = ROLE_VERBS + AGENT_VERBS
OFTEN_LEFT_OUT = "point_instr"


def agent_verb(role_verb: str) -> str:
    return role_verb.rpartition("_")[0] + "_agent"


def image_id(name: str) -> int:
    """COCO's id of 'COCO_val2014_000000000328.jpg', '000000000328.jpg' or '328'; else -1."""
    found = re.search(r"(?:^|[_/\\])(\d{1,12})(?:\.[A-Za-z]+|\.0)?$", name.strip())
    return int(found[1]) if found else -1

"""Who and what stands where in a demo image. Lengths are pixels unless they say otherwise."""

import math
from dataclasses import dataclass
from random import Random

SIDE = 224
BACKDROPS = ("beach", "meadow", "snow", "night")
THING_ODDS = {"sports_ball": 3, "kite": 4, "suitcase": 4, "umbrella": 1}

# Where a thing's centre may be, in body heights from the person's centre: |across|, then down.
ZONES = {
    "overhead": ((0.0, 0.15), (-0.75, -0.6)),
    "underfoot": ((0.0, 0.15), (0.6, 0.75)),
    "high": ((0.4, 0.55), (-0.5, -0.35)),
    "level": ((0.4, 0.55), (-0.08, 0.08)),
    "low": ((0.4, 0.55), (0.35, 0.5)),
}
FAR = 1.0  # body heights; a thing is in a zone or at least this far away
SHOULDER, HIP, ARM = -0.22, 0.1, 0.28  # body heights
PLACE_ODDS = {"overhead": 2, "underfoot": 2, "high": 3, "level": 5, "low": 3, "far": 4}

Point = tuple[float, float]
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Thing:
    name: str
    centre: Point
    side: float

    @property
    def box(self) -> Box:
        return _box(self.centre, self.side, self.side)


@dataclass(frozen=True)
class Person:
    centre: Point
    height: float
    arms_up: bool = False
    points_at: Thing | None = None

    @property
    def box(self) -> Box:
        """Wide enough for any pose, so that the box does not give the pose away."""
        return _box(self.centre, 0.6 * self.height, self.height)

    def at(self, across: float, down: float) -> Point:
        return self.centre[0] + across * self.height, self.centre[1] + down * self.height

    @property
    def hands(self) -> list[Point]:
        """As we see them, the left one first."""
        lift, shoulder = -1 if self.arms_up else 1, self.at(0, SHOULDER)
        angles = [math.atan2(lift, -0.8), math.atan2(lift, 0.8)]
        if self.points_at:
            across, down = (self.points_at.centre[axis] - shoulder[axis] for axis in (0, 1))
            angles[across > 0] = math.atan2(down, across)
        return [self.at(ARM * math.cos(one), ARM * math.sin(one) + SHOULDER) for one in angles]

    @property
    def feet(self) -> list[Point]:
        return [self.at(-0.15, 0.5), self.at(0.15, 0.5)]

    @property
    def joints(self) -> list[Point]:
        """COCO's 17. The figure faces us, so its left side is on our right."""
        face = [self.at(across, -0.41) for across in (0, 0.03, -0.03, 0.08, -0.08)]
        limbs = []
        for root, ends in ((self.at(0, SHOULDER), self.hands), (self.at(0, HIP), self.feet)):
            middles = [((root[0] + x) / 2, (root[1] + y) / 2) for x, y in ends]
            limbs += [root, root, *middles[::-1], *ends[::-1]]
        return face + limbs

    def place_of(self, thing: Thing) -> str | None:
        """The thing's zone, "far", or None for the ground between them."""
        across = abs(thing.centre[0] - self.centre[0]) / self.height
        down = (thing.centre[1] - self.centre[1]) / self.height
        for zone, ((left, right), (top, bottom)) in ZONES.items():
            if left <= across <= right and top <= down <= bottom:
                return zone
        return "far" if math.hypot(across, down) >= FAR else None


@dataclass(frozen=True)
class Scene:
    backdrop: str
    people: list[Person]
    things: list[Thing]  # a dog among them only looks on


def compose(name: str) -> Scene:
    """The scene behind a file name; the same one on every machine."""
    random = Random(name)
    columns = random.choice([(SIDE / 2,), (SIDE / 2,), (0.25 * SIDE, 0.75 * SIDE)])
    people = []
    for column in columns:
        centre = (column + random.uniform(-8, 8), SIDE / 2 + random.uniform(-20, 20))
        height = random.uniform(80, 100) if len(columns) == 1 else random.uniform(62, 72)
        people.append(Person(centre, height))
    things: list[Thing] = []
    names = random.choices(list(THING_ODDS), list(THING_ODDS.values()), k=3)
    places = random.choices(list(PLACE_ODDS), list(PLACE_ODDS.values()), k=3)
    wanted = list(zip(names, places, strict=True))
    for thing_name, place in wanted + [("dog", "far")] * (random.random() < 0.5):
        things += _place(thing_name, place, people, things, random)
    posed = [_pose(person, things, random) for person in people]
    return Scene(random.choice(BACKDROPS), posed, things)


def _place(
    name: str, place: str, people: list[Person], things: list[Thing], random: Random
) -> list[Thing]:
    """The new thing, or nothing if the place is taken."""
    owner = random.choice(people)
    for _ in range(30):
        if place == "far":
            centre = (random.uniform(0, SIDE), random.uniform(0, SIDE))
        else:
            across, down = (random.uniform(*span) * owner.height for span in ZONES[place])
            centre = (owner.centre[0] + random.choice((-1, 1)) * across, owner.centre[1] + down)
        thing = Thing(name, centre, random.uniform(0.2, 0.28) * owner.height)
        seen_from = [person.place_of(thing) for person in people]
        if (
            0 <= min(thing.box) <= max(thing.box) <= SIDE
            and owner.place_of(thing) == place
            and None not in seen_from
            and all(math.dist(centre, other.centre) > thing.side for other in things)
        ):
            return [thing]
    return []


def _pose(person: Person, things: list[Thing], random: Random) -> Person:
    distant = [one for one in things if one.name != "dog" and person.place_of(one) == "far"]
    pose = random.choice(("rests", "waves", "points"))
    target = random.choice(distant) if distant and pose == "points" else None
    return Person(person.centre, person.height, pose == "waves", target)


def _box(centre: Point, width: float, height: float) -> Box:
    x, y = centre
    return (x - width / 2, y - height / 2, x + width / 2, y + height / 2)

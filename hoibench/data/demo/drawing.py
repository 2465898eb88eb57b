"""A demo scene → its picture."""

from PIL import Image, ImageDraw

from hoibench.data.demo.scenes import HIP, SHOULDER, SIDE, Person, Scene, Thing

COLOURS = {  # sky, ground, sun or moon, stick figures
    "beach": ("#6ec6ff", "#f2d48a", "#ffd21f", "black"),
    "meadow": ("#a8dcff", "#4caf50", "#ffd21f", "black"),
    "snow": ("#b8bfc8", "#ffffff", "#e6e9ee", "black"),
    "night": ("#0b1033", "#1d2440", "#f4f1d0", "white"),
}
# Colour and outline. A corner is two digits, x then y, in ninths of the thing's box.
SHAPES = {
    "kite": ("#d81b60", "40 93 49 03"),
    "suitcase": ("#7b4b2a", "02 32 30 60 62 92 99 09"),
    "umbrella": ("#7e57c2", "04 21 40 71 94 54 59 49 44"),
    "dog": ("#c68642", "02 14 54 60 93 74 79 69 56 26 29 09"),
}


def draw(scene: Scene) -> Image.Image:
    sky, ground, light, ink = COLOURS[scene.backdrop]
    image = Image.new("RGB", (SIDE, SIDE), sky)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0.55 * SIDE, SIDE, SIDE), ground)
    pen.ellipse((0.8 * SIDE, 0.04 * SIDE, 0.94 * SIDE, 0.18 * SIDE), light)
    for person in scene.people:
        _draw_person(pen, person, ink)
    for thing in scene.things:
        _draw_thing(pen, thing, ink)
    return image


def _draw_person(pen: ImageDraw.ImageDraw, person: Person, ink: str) -> None:
    shoulder, hip = person.at(0, SHOULDER), person.at(0, HIP)
    arms, legs = [(shoulder, hand) for hand in person.hands], [(hip, foot) for foot in person.feet]
    for limb in [(person.at(0, -0.32), hip), *arms, *legs]:
        pen.line(limb, ink, width=4)
    pen.ellipse((person.at(-0.09, -0.5), person.at(0.09, -0.32)), ink)


def _draw_thing(pen: ImageDraw.ImageDraw, thing: Thing, ink: str) -> None:
    if thing.name == "sports_ball":
        pen.ellipse(thing.box, "#ff6d00", ink)
        return
    colour, outline = SHAPES[thing.name]
    left, top = thing.box[:2]
    step = thing.side / 9
    corners = [(left + int(x) * step, top + int(y) * step) for x, y in map(tuple, outline.split())]
    pen.polygon(corners, colour, ink)

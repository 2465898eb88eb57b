"""Where the datasets' public files are, pinned to a commit and a hash."""

from dataclasses import dataclass

GITHUB = "https://raw.githubusercontent.com"
COCO = "http://images.cocodataset.org"
HICODET = f"{GITHUB}/fredzzhang/hicodet/e4e234045e0a4128995a2e45e841b3ebe64eda0b"
HOI_CL = f"{GITHUB}/zhihou7/HOI-CL/9f5549504773d50b246ce30162eb6ce8178be3f1/Data/ho-rcnn/data"
V_COCO = f"{GITHUB}/s-gupta/v-coco/489cc4db74f2f10ab4b134f67da3874afbf245ab/data/vcoco"
V_COCO_PAIRS = f"{GITHUB}/fredzzhang/vcoco/cb13e3d3cd74158b41acee09979e25e875c02053"


@dataclass(frozen=True)
class Source:
    folder: str
    name: str
    digest: str  # SHA-256, or the shorter id of git's blob


SOURCES = {
    "hico-det": [
        Source(HICODET, "instances_train2015.json", "f5ced6f83027ffa5e7eb58df12c0ece6ed346978"),
        Source(
            HICODET,
            "instances_test2015.json",
            "cfeaefcc1e006a0d7d205dfba95ac6614341995d18613e016ae650d278757daa",
        ),
        Source(
            f"{HOI_CL}/hico_20160224_det",
            "anno.mat",
            "4294509b297649bc02ba9e17a9760b78d3f1f9866f90fa5e42619a9104138f06",
        ),
        Source(
            f"{HOI_CL}/hico_20160224_det",
            "anno_bbox.mat",
            "ed9a675bbb49d8fd6ed1b8e04980933439235e55",
        ),
    ],
    "v-coco": [
        Source(
            V_COCO,
            "vcoco_train.json",
            "2267afe7adc0a6c3e8ac90fb35f6d3a5bd5cd3c7edebf0622d0cbb7a67fddf19",
        ),
        Source(
            V_COCO,
            "vcoco_val.json",
            "2025bf42ce985a079ad88fd052aba47d85f1531c5b04a95804427c8bcb75eedd",
        ),
        Source(V_COCO, "vcoco_trainval.json", "017b349e9097ad3a194a3591e549380942f94876"),
        Source(V_COCO, "vcoco_test.json", "c633fc3aeca04ed7b14c8b5bf7ff5b68bb9552f8"),
        Source(
            V_COCO_PAIRS,
            "instances_vcoco_trainval.json",
            "a9cd182d9fe4574e6743e43a40367fe524bab08d9cb56377f9be98bc7430d272",
        ),
        Source(
            V_COCO_PAIRS,
            "instances_vcoco_test.json",
            "ccbe12875abb459692d85d2366381240bc883e5fdc22cf15610ea524de062326",
        ),
    ],
}
COCO_ANNOTATIONS = f"{COCO}/annotations/annotations_trainval2014.zip"

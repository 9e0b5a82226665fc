"""Inputs, written once into a cache folder: `python workloads.py NAME FOLDER`.

They are synthetic and seeded, but for those that copy public files from the folder that IOU_TEST_DATA names.
"""

import csv
import json
import os
import shutil
import sys
import zlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw


def blob(rng, centre, radii, corners=40):
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    reach = 1 + 0.25 * np.sin(angles * rng.integers(2, 5) + rng.uniform(0, 6)) + rng.normal(0, 0.04, corners)
    return centre + np.c_[np.cos(angles), np.sin(angles)] * reach[:, None] * radii


def paint(size, shapes, mode="L"):
    image = Image.new(mode, size)
    draw = ImageDraw.Draw(image)
    for outline, label in shapes:
        draw.polygon(outline.ravel().tolist(), int(label))
    return image


def in_parallel(folder, sides, count, write):
    for side in sides:
        (folder / side).mkdir()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: write(np.random.default_rng(n), f"{n:05}.png"), range(count)))


def label_maps(folder, count, size, classes, shapes, palette=None):
    """The prediction redraws the truth with its corners moved and a tenth of its shapes mislabelled."""

    def write(rng, name):
        radii = np.sort(rng.uniform(0.04, 0.62, shapes) ** 3)[::-1] + 0.012
        truth = [
            (blob(rng, rng.random(2) * size, r * size[0] * rng.uniform(0.5, 1.5, 2)), rng.integers(classes))
            for r in radii
        ]
        pred = [(o + rng.normal(0, 2.5, o.shape), k if rng.random() < 0.9 else rng.integers(classes)) for o, k in truth]
        void = [(blob(rng, np.multiply(size, (0.5, 1)), np.multiply(size, (0.4, 0.08))), 255)]
        for side, drawn in (("truth", truth + void), ("pred", pred)):
            image = paint(size, drawn)
            if palette:
                image.putpalette(palette)
            image.save(folder / side / name)

    in_parallel(folder, ("truth", "pred"), count, write)


def noise(folder):
    def write(rng, name):
        for side in ("truth", "pred"):
            Image.fromarray(rng.integers(19, size=(1024, 2048), dtype=np.uint8)).save(folder / side / name)

    in_parallel(folder, ("truth", "pred"), 40, write)


def instance_maps(folder):
    def write(rng, name):
        shapes = [(blob(rng, rng.random(2) * (2048, 1024), rng.uniform(10, 110, 2)), n) for n in range(1, 41)]
        paint((2048, 1024), shapes, "I;16").save(folder / "masks" / name)

    in_parallel(folder, ("masks",), 500, write)


def crowded_pair(folder, side=2048, count=1000):
    rng = np.random.default_rng(0)
    across = int(np.ceil(count**0.5))
    centres = (np.c_[np.divmod(np.arange(count), across)] + 0.5) * side / across
    for name in ("a.png", "b.png"):
        shapes = [(blob(rng, centre + rng.normal(0, 6, 2), 28), n) for n, centre in enumerate(centres, 1)]
        paint((side, side), shapes, "I;16").save(folder / name)


def clustered_boxes(rng, count, field):
    """Boxes of about 40 px, ten an object, in no order."""
    centres = rng.uniform(0, field, (count // 10, 2)).repeat(10, axis=0) + rng.normal(0, 3, (count, 2))
    halves = rng.uniform(16, 24, (count // 10, 2)).repeat(10, axis=0) * rng.uniform(0.9, 1.1, (count, 2))
    return np.hstack([centres - halves, centres + halves])


def arrays(folder):
    rng = np.random.default_rng(0)
    sets = {"a": (4000, 1000), "b": (4000, 1000), "large": (100_000, 10_000), "small": (3000, 640)}
    sets["huge"] = (1_000_000, 31_623)
    for name, (count, field) in sets.items():
        np.save(folder / f"{name}.npy", np.c_[rng.permutation(clustered_boxes(rng, count, field)), rng.random(count)])


def rotated_arrays(folder):
    rng = np.random.default_rng(0)
    for name, (count, field) in {"a": (3000, 1000), "b": (3000, 1000), "large": (100_000, 10_000)}.items():
        boxes, angles = clustered_boxes(rng, count, field), rng.uniform(-90, 90, count // 10).repeat(10)
        table = np.c_[(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2], angles + rng.normal(0, 5, count)]
        np.save(folder / f"{name}.npy", np.c_[rng.permutation(table), rng.random(count)])


def three_models(folder, images=1000):
    rng = np.random.default_rng(0)
    boxes = np.vstack([clustered_boxes(rng, 1000, 900)[::10] + 50 for _ in range(images)])
    names = np.c_[np.arange(images).repeat(100), rng.integers(10, size=len(boxes))]
    for model in range(3):
        table = np.c_[names, (boxes + rng.normal(0, 2, boxes.shape)).round(2), rng.random(len(boxes)).round(6)]
        np.savetxt(folder / f"{model}.csv", table, "%g", ",", header="image,label,x1,y1,x2,y2,score", comments="")


def one_image(folder, count, field):
    """Three models' boxes of one class on one large image, such as a slide or a satellite scene."""
    rng = np.random.default_rng(0)
    table = np.c_[clustered_boxes(rng, count, field).round(2), rng.random(count).round(6)]
    for model in range(3):
        np.savetxt(folder / f"{model}.csv", table[model::3], "%g", ",", header="x1,y1,x2,y2,score", comments="")


def crowded_videos(folder, videos=2, frames=429, people=62):
    """As MOT20-01: people who drift about, of whom one in ten stands still and is not scored. A tracker finds 80%."""
    rng = np.random.default_rng(0)
    frame = np.tile(np.arange(1, frames + 1), people)
    track = np.arange(1, people + 1).repeat(frames)
    is_scored = track % 10 > 0
    (folder / "pred").mkdir()
    for video in range(1, videos + 1):
        steps = rng.normal(0, 2, (people, frames, 2))
        corners = rng.uniform(0, (1800, 850), (people, 1, 2)) + steps.cumsum(axis=1)
        sizes = rng.uniform(0.6, 1.4, (people, 1)) * (80, 200)
        boxes = np.c_[corners.reshape(-1, 2), sizes.repeat(frames, axis=0)].round()
        truth = np.c_[frame, track, boxes, is_scored, np.where(is_scored, 1, 7), rng.random(len(boxes)).round(5)]
        sequence = folder / "truth" / f"MOT20-{video:02}"
        (sequence / "gt").mkdir(parents=True)
        np.savetxt(sequence / "gt" / "gt.txt", truth, "%g", ",")

        found = (boxes + rng.normal(0, 5, boxes.shape)).round(2)
        pred = np.c_[frame, track, found, rng.random(len(boxes)).round(4), np.full((len(boxes), 3), -1)]
        pred = pred[np.argsort(frame, kind="stable")]
        np.savetxt(folder / "pred" / f"{sequence.name}.txt", pred[rng.random(len(pred)) < 0.8], "%g", ",")


def many_ids(folder):
    """One video of 10,000 people, each in view for 40 frames. The tracker gives each a second id halfway."""
    rng = np.random.default_rng(0)
    track = np.arange(10_000).repeat(40)
    age = np.tile(np.arange(40), 10_000)
    boxes = np.c_[rng.uniform(0, (1800, 850), (10_000, 2))[track] + age[:, None], np.full((len(track), 2), (80, 200))]
    frame = track // 2 + age + 1
    found = (boxes + rng.normal(0, 5, boxes.shape)).round(2)
    np.savetxt(folder / "truth.txt", np.c_[frame, track, boxes.round(), np.ones((len(track), 3))], "%g", ",")
    np.savetxt(folder / "pred.txt", np.c_[frame, 2 * track + age // 20, found, np.full((len(track), 4), -1)], "%g", ",")


def masks_in_video(folder, videos=30, frames=67):
    """As DAVIS 2017's validation set: palette PNGs of 854x480, with one to three objects that drift."""
    for video in range(videos):
        rng = np.random.default_rng(video)
        outlines = [blob(rng, rng.uniform(150, (700, 330)), rng.uniform(40, 130, 2)) for _ in range(1 + video % 3)]
        for frame in range(frames):
            outlines = [outline + rng.normal(0, 4, 2) for outline in outlines]
            for side, noise in (("truth", 1), ("pred", 7)):
                shapes = [(outline + rng.normal(0, noise, outline.shape), n) for n, outline in enumerate(outlines, 1)]
                image = paint((854, 480), shapes)
                image.putpalette(bytes(range(256)) * 3)
                (folder / side / f"video{video:02}").mkdir(parents=True, exist_ok=True)
                image.save(folder / side / f"video{video:02}" / f"{frame:05}.png")


def detections_csv(folder, images=5000):
    rng = np.random.default_rng(0)
    with open(folder / "detections.csv", "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["image", "label", "x1", "y1", "x2", "y2", "score"])
        for image in range(images):
            boxes, labels = clustered_boxes(rng, 200, 640).round(2), rng.integers(80, size=20).repeat(10)
            scores = rng.random(200).round(4)
            writer.writerows([f"{image:06}.jpg", labels[n], *boxes[n].tolist(), scores[n]] for n in np.argsort(-scores))


def coco(folder, images=5000):
    """As COCO's validation set: 8.4 truths with polygons and 100 detections an image, in 80 uneven classes."""
    rng = np.random.default_rng(0)
    frequency = 1 / np.arange(1, 81) / (1 / np.arange(1, 81)).sum()
    owner = np.sort(rng.integers(images, size=images * 42 // 5))
    sizes = np.exp(rng.uniform(np.log(8), np.log(300), (len(owner), 1))) * rng.uniform(0.6, 1.4, (len(owner), 2))
    boxes = np.c_[rng.random((len(owner), 2)) * ((640, 480) - sizes), sizes].round(2)
    labels = rng.choice(80, len(owner), p=frequency) + 1
    annotations = [
        {
            "segmentation": [
                blob(rng, np.add(box[:2], np.divide(box[2:], 2)), np.divide(box[2:], 2.5), 29).round(2).ravel().tolist()
            ],
            "area": round(box[2] * box[3] * 0.6, 4),
            "iscrowd": int(rng.random() < 0.01),
            "image_id": image + 1,
            "bbox": box,
            "category_id": label,
            "id": n + 1,
        }
        for n, (image, box, label) in enumerate(zip(owner.tolist(), boxes.tolist(), labels.tolist(), strict=True))
    ]
    image_list = [{"id": n, "file_name": f"{n:012}.jpg", "width": 640, "height": 480} for n in range(1, images + 1)]
    categories = [{"id": n, "name": f"class {n}"} for n in range(1, 81)]
    truth = {"info": {}, "images": image_list, "categories": categories, "annotations": annotations}
    (folder / "truth.json").write_text(json.dumps(truth))
    # Half of the detections are attempts at one of their image's truths; the rest copy any truth's box.
    image = np.arange(images).repeat(100)
    first, last = np.searchsorted(owner, image), np.searchsorted(owner, image + 1)
    aimed = (rng.random(len(image)) < 0.5) & (last > first)
    source = np.where(aimed, first + rng.random(len(image)) * (last - first), rng.integers(len(owner), size=len(image)))
    source, sloppiness = source.astype(int), rng.uniform(0.02, 0.35, (len(image), 1))
    found = np.abs(boxes[source] + np.tile(sizes[source], 2) * rng.normal(0, sloppiness, (len(image), 4))).round(2)
    label = np.where(rng.random(len(image)) < 0.75, labels[source], rng.choice(80, len(image), p=frequency) + 1)
    score = (rng.random(len(image)) * np.where(aimed, (1 - sloppiness[:, 0] * 2.5) ** 3, 0.2)).round(5)
    columns = zip((image + 1).tolist(), label.tolist(), found.tolist(), score.tolist(), strict=True)
    keys = "image_id", "category_id", "bbox", "score"
    (folder / "results.json").write_text(json.dumps([dict(zip(keys, row, strict=True)) for row in columns]))


def load_coco(folder):
    return [json.loads((make("coco", folder.parent) / name).read_text()) for name in ("truth.json", "results.json")]


def coco_styles(folder):
    """The same detections as other tools write them."""
    _, results = load_coco(folder)
    styles = {
        "ultralytics": [
            {"image_id": each["image_id"], "file_name": f"{each['image_id']:012}.jpg"} | each for each in results
        ],
        "mmdetection": [{key: each[key] for key in ("image_id", "bbox", "score", "category_id")} for each in results],
        "extra-key": [each | {"id": n} for n, each in enumerate(results)],
    }
    for name, records in styles.items():
        (folder / f"{name}.json").write_text(json.dumps(records))
    (folder / "indented.json").write_text(json.dumps(results, indent=2))


def coco_files(folder):
    """The same boxes as a file for each image. YOLO has no crowds, so they are ordinary objects here."""
    truth, results = load_coco(folder)
    texts = defaultdict(str)
    for side, records in (("truth", truth["annotations"]), ("pred", results)):
        for each in records:
            (x, y, w, h), label, stem = each["bbox"], each["category_id"] - 1, f"{each['image_id']:012}"
            numbers = [
                (x + w / 2) / 640,
                (y + h / 2) / 480,
                w / 640,
                h / 480,
                *([each["score"]] if "score" in each else []),
            ]
            texts[f"{side}/{stem}.txt"] += f"{label} {' '.join(f'{number:g}' for number in numbers)}\n"
            if side == "truth":
                box = f"<xmin>{x:g}</xmin><ymin>{y:g}</ymin><xmax>{x + w:g}</xmax><ymax>{y + h:g}</ymax>"
                texts[f"voc/{stem}.xml"] += f"<object><name>class {label + 1}</name><bndbox>{box}</bndbox></object>\n"
    size = "<size><width>640</width><height>480</height></size>"
    for image in truth["images"]:
        for side, extension in (("truth", "txt"), ("pred", "txt"), ("voc", "xml")):
            path = folder / side / f"{image['id']:012}.{extension}"
            text = texts[f"{side}/{path.name}"]
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"<annotation>{size}\n{text}</annotation>\n" if side == "voc" else text)
    (folder / "names.txt").write_text("".join(f"{each['name']}\n" for each in truth["categories"]))


def box_tables(folder, images, boxes, classes, spread):
    """CSV truth, and a detection near each truth."""
    rng = np.random.default_rng(0)
    corner = rng.uniform(0, spread, (images * boxes, 2))
    truth, labels = np.c_[corner, corner + 100], rng.integers(classes, size=len(corner))
    found = np.c_[truth + rng.normal(0, 1 + spread / 100, truth.shape), rng.random(len(truth))]
    for name, rows, more in (("truth", truth, ""), ("pred", found, ",score")):
        table = np.c_[np.arange(images).repeat(boxes), labels, rows]
        np.savetxt(folder / f"{name}.csv", table, "%g", ",", header="image,label,x1,y1,x2,y2" + more, comments="")


def public_data(name):
    return Path(os.environ["IOU_TEST_DATA"], name)


def coco_copies(folder, truth, results, copies):
    truth, results = (json.loads(public_data(name).read_text()) for name in (truth, results))
    write_coco_copies(folder, truth, results, copies)


def write_coco_copies(folder, truth, results, copies):
    def copied(records, key):
        return [each | {key: each[key] + 10**6 * copy} for copy in range(copies) for each in records]

    images = [each | {"file_name": f"{each['id']:012}.jpg"} for each in copied(truth["images"], "id")]
    annotations = [each | {"id": n} for n, each in enumerate(copied(truth["annotations"], "image_id"), 1)]
    (folder / "truth.json").write_text(json.dumps(truth | {"images": images, "annotations": annotations}))
    (folder / "results.json").write_text(json.dumps(copied(results, "image_id")))


def many_masks(folder, copies=50, each=100):
    """The truth of `coco-masks`, with a hundred masks in each image: by turns its own objects, ever more displaced, and
    those of other images."""
    from pycocotools import mask

    rng = np.random.default_rng(0)
    truth = json.loads(public_data("coco-val2014-100/instances_val2014_100.json").read_text())
    outlined = [annotation for annotation in truth["annotations"] if not annotation["iscrowd"]]
    results = []
    for image in truth["images"]:
        own = [annotation for annotation in outlined if annotation["image_id"] == image["id"]] or outlined
        for n in range(each):
            model = outlined[rng.integers(len(outlined))] if n % 2 else own[n // 2 % len(own)]
            shift = rng.normal(0, n / 200, 2) * model["bbox"][2:]
            polygons = [(np.reshape(points, (-1, 2)) + shift).ravel().tolist() for points in model["segmentation"]]
            code = mask.merge(mask.frPyObjects(polygons, image["height"], image["width"]))
            results.append(
                {
                    "image_id": image["id"],
                    "category_id": model["category_id"],
                    "segmentation": code | {"counts": code["counts"].decode()},
                    "score": rng.uniform(0.5, 1) / (1 + n / 10),
                }
            )
    write_coco_copies(folder, truth, results, copies)


def many_poses(folder, images=1000, each=100):
    """The people of `poses`, with a hundred detections in each image: its own, moved by ever more."""
    rng = np.random.default_rng(0)
    truth, results = (
        json.loads((make("poses", folder.parent) / name).read_text()) for name in ("truth.json", "results.json")
    )
    truth["images"] = truth["images"][:images]
    of_image = {image["id"]: [] for image in truth["images"]}
    truth["annotations"] = [person for person in truth["annotations"] if person["image_id"] in of_image]
    for result in results:
        of_image.get(result["image_id"], []).append(result)
    detections = []
    for own in filter(None, of_image.values()):
        for n in range(each):
            result, turn = own[n % len(own)], n // len(own)
            points = np.reshape(result["keypoints"], (-1, 3))
            points[:, :2] += rng.normal(0, turn, (len(points), 2))
            score = result["score"] * rng.uniform(0.5, 1) ** turn
            detections.append(result | {"keypoints": points.astype(np.float32).ravel().tolist(), "score": score})
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "results.json").write_text(json.dumps(detections))


def colour_masks(folder, copies=2500):
    for path in public_data("coco-panoptic-crowd-void").glob("*/*.png"):
        (folder / path.parent.name).mkdir(exist_ok=True)
        first = shutil.copyfile(path, folder / path.parent.name / f"0_{path.name}")
        for copy in range(1, copies):
            os.link(first, folder / path.parent.name / f"{copy}_{path.name}")


def panoptic(folder, copies=2500):
    colour_masks(folder, copies)
    for side in ("truth", "pred"):
        content = json.loads((public_data("coco-panoptic-crowd-void") / f"{side}.json").read_text())
        for key, own_id in (("annotations", "image_id"), ("images", "id"))[: 1 + ("images" in content)]:
            content[key] = [
                each | {own_id: each[own_id] + 10**6 * copy, "file_name": f"{copy}_{each['file_name']}"}
                for copy in range(copies)
                for each in content[key]
            ]
        (folder / f"{side}.json").write_text(json.dumps(content))


def tissue(folder, cells=100_000, side=3200):
    """Cells that touch, and a poor prediction that loses one in twenty. All overlaps form one connected group."""
    from scipy.spatial import KDTree

    rng = np.random.default_rng(0)
    centres, pixels = rng.uniform(0, side, (cells, 2)), np.indices((side, side)).reshape(2, -1).T
    for name, points in (("a.npy", centres), ("b.npy", (centres + rng.normal(0, 2, centres.shape))[cells // 20 :])):
        np.save(folder / name, 1 + KDTree(points).query(pixels, workers=-1)[1].reshape(side, side).astype(np.uint32))


def spines(folder, change=None, cases=4):
    """Each slice ten times: 512x512x170."""
    import nibabel

    for side, name in (("truth", "ref"), ("pred", "pred")):
        image = nibabel.load(public_data("spine-mri-nifti") / "semantic" / f"{name}.nii.gz")
        labels = np.asarray(image.dataobj).astype(np.uint8).repeat(10, axis=2)
        labels = change(labels, side) if change else labels
        (folder / side).mkdir()
        nibabel.Nifti1Image(labels, image.affine * [1, 1, 0.1, 1]).to_filename(folder / side / "0.nii.gz")
        for case in range(1, cases):
            os.link(folder / side / "0.nii.gz", folder / side / f"{case}.nii.gz")


def tumours(folder):
    """The two real cases, ten times each."""
    for side in ("truth", "pred"):
        (folder / side).mkdir()
        for case, path in enumerate(sorted((public_data("brats-lesionwise") / side).iterdir()) * 10):
            (folder / side / f"{case}.nii.gz").write_bytes(path.read_bytes())


def organ_files(folder):
    """One spine, cut across into 117 pieces, each in a file of its own."""
    import nibabel

    for side in ("truth", "pred"):
        image = nibabel.load(make("spines", folder.parent) / side / "0.nii.gz")
        is_spine = np.asarray(image.dataobj) > 0
        (folder / side).mkdir()
        for number, rows in enumerate(np.array_split(np.flatnonzero(is_spine.any(axis=(0, 2))), 117)):
            piece = np.zeros_like(is_spine, np.uint8)
            piece[:, rows] = is_spine[:, rows]
            nibabel.Nifti1Image(piece, image.affine).to_filename(folder / side / f"piece_{number}.nii.gz")


def rasters(folder, side=40_960, in_strips=False):
    """Five classes in patches of 32 pixels. The prediction is shifted by three, and wrong in one patch of twenty."""
    import tifffile

    def pieces(is_pred, height, width):
        rng = np.random.default_rng(0)
        patches = rng.integers(0, 5, (side // 32 + 17, side // 32 + 17), np.uint8)
        if is_pred:
            patches = np.where(rng.random(patches.shape) < 0.05, 0, patches).astype(np.uint8)
        shift = 3 * is_pred
        for top in range(0, side, height):
            band = patches[(np.arange(top, top + height) + shift) // 32].repeat(32, axis=1)
            for left in range(0, side, width):
                yield np.ascontiguousarray(band[:, left + shift : left + shift + width])

    for name in ("truth", "pred"):
        image = {"shape": (side, side), "dtype": np.uint8, "compression": "zlib", "metadata": None}
        if in_strips:
            strips = (zlib.compress(strip.tobytes()) for strip in pieces(name == "pred", 8, side))
            tifffile.imwrite(folder / f"{name}.tif", strips, rowsperstrip=8, **image)
        else:
            tifffile.imwrite(folder / f"{name}.tif", pieces(name == "pred", 512, 512), tile=(512, 512), **image)


def footprints(folder, count=200_000):
    """Houses on a map, turned at random. Half are rectangles, and half have the shape of an L."""
    rng = np.random.default_rng(0)
    across = int(count**0.5) + 1
    centres = np.stack(np.divmod(np.arange(count), across), axis=1) @ [30, 30j] + (733_600 + 3_725_100j)
    turns = np.exp(1j * rng.uniform(0, np.pi, count)) * rng.uniform(4, 9, count)
    outlines = [np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]), np.array([-1 - 1j, 1 - 1j, 1, 0, 1j, -1 + 1j])]
    for name, jitter in (("truth", 0), ("pred", 1.5)):
        moved = centres + rng.normal(0, jitter, (count, 2)) @ [1, 1j]
        features = []
        for number in range(count):
            ring = np.resize(outlines[number % 2], len(outlines[number % 2]) + 1) * turns[number] + moved[number]
            geometry = {"type": "Polygon", "coordinates": [np.c_[ring.real, ring.imag].round(3).tolist()]}
            features.append({"type": "Feature", "properties": {"id": number}, "geometry": geometry})
        crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32616"}}
        (folder / f"{name}.geojson").write_text(
            json.dumps({"type": "FeatureCollection", "crs": crs, "features": features})
        )


def hundred_labels(labels, side):
    """The whole spine, cut across into 100 pieces."""
    rows = np.flatnonzero(labels.any(axis=(0, 2)))
    return (labels > 0) * np.interp(np.arange(labels.shape[1]), rows[[5, -5]], [1, 100]).astype(np.uint8)[:, None]


def with_islands(labels, side):
    """None touches the volume's edge, which is a surface here and none in mikan-rs."""
    if side == "truth":
        return labels
    rng, values, labels = np.random.default_rng(0), np.unique(labels)[1:], np.roll(labels, 9, axis=0)
    for x, y, z in rng.integers(1, np.subtract(labels.shape, 12), size=(300, 3)):
        labels[x : x + 12, y : y + 12, z : z + 12] = rng.choice(values)
    return labels


def ten_copies(folder, source):
    """Hard links, so that the size of the job grows and the disk's does not."""
    for path in make(source, folder.parent).glob("*/*.png"):
        (folder / path.parent.name).mkdir(exist_ok=True)
        for copy in range(10):
            os.link(path, folder / path.parent.name / f"{copy}_{path.name}")


WORKLOADS = {
    "streets": partial(label_maps, count=500, size=(2048, 1024), classes=19, shapes=74),
    "small": partial(label_maps, count=5000, size=(500, 375), classes=21, shapes=14, palette=bytes(range(256)) * 3),
    "noise": noise,
    "instances": instance_maps,
    "crowded": crowded_pair,
    "arrays": arrays,
    "detections": detections_csv,
    "coco": coco,
    "coco-styles": coco_styles,
    "coco-files": coco_files,
    "coco-masks": partial(
        coco_copies,
        truth="coco-val2014-100/instances_val2014_100.json",
        results="coco-val2014-100/instances_val2014_fakesegm100_results.json",
        copies=50,
    ),
    "many-masks": many_masks,
    "lvis": partial(
        coco_copies, truth="lvis-val100/lvis_val_100.json", results="lvis-val100/synthetic_results.json", copies=50
    ),
    "poses": partial(
        coco_copies,
        truth="coco-keypoints/xtcocoapi/example_coco_val.json",
        results="coco-keypoints/xtcocoapi/example_coco_preds.json",
        copies=1250,
    ),
    "many-poses": many_poses,
    "rotated": rotated_arrays,
    "three-models": three_models,
    "one-image": partial(one_image, count=6000, field=2450),
    "one-image-x10": partial(one_image, count=60_000, field=7750),
    "one-heap": partial(one_image, count=10_000, field=20),
    "videos": crowded_videos,
    "videos-x10": partial(crowded_videos, videos=20),
    "videos-x100": partial(crowded_videos, videos=200),
    "many-ids": many_ids,
    "masks-in-video": masks_in_video,
    "colours": colour_masks,
    "panoptic": panoptic,
    "tissue": tissue,
    "spines": spines,
    "rasters": rasters,
    "rasters-tenth": partial(rasters, side=12_952),
    "rasters-in-strips": partial(rasters, in_strips=True),
    "footprints": footprints,
    "tumours": tumours,
    "organ-files": organ_files,
    "spine-pieces": partial(spines, change=hundred_labels, cases=1),
    "spine-islands": partial(spines, change=with_islands, cases=1),
    "many-classes": partial(box_tables, images=200, boxes=8, classes=400, spread=500),
    "coinciding": partial(box_tables, images=1, boxes=5000, classes=1, spread=0),
    "small-x10": partial(ten_copies, source="small"),
    "streets-x10": partial(ten_copies, source="streets"),
    "instances-x10": partial(ten_copies, source="instances"),
    "crowded-x10": partial(crowded_pair, side=6476, count=10_000),
    "detections-x10": partial(detections_csv, images=50_000),
    "coco-x10": partial(coco, images=50_000),
}


def make(name, cache):
    folder, unfinished = cache / name, cache / f"{name}.{os.getpid()}"
    if not folder.exists():
        unfinished.mkdir(parents=True)
        WORKLOADS[name](unfinished)
        unfinished.rename(folder)
    return folder


if __name__ == "__main__":
    make(sys.argv[1], Path(sys.argv[2]))

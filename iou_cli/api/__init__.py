"""The public functions and accumulators on arrays."""

from iou_cli.api.functions import box_iou, boxes_from_masks, mask_iou, nms, surface_distances
from iou_cli.api.label_scores import MeanDice, MeanIoU, PanopticQuality, mean_iou, panoptic_quality
from iou_cli.api.mean_ap import MeanAP

__all__ = [
    "MeanAP",
    "MeanDice",
    "MeanIoU",
    "PanopticQuality",
    "box_iou",
    "boxes_from_masks",
    "mask_iou",
    "mean_iou",
    "nms",
    "panoptic_quality",
    "surface_distances",
]

"""Average precision of detections and instance masks."""

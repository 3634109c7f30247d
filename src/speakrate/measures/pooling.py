"""Several spans of one speaker's timeline, taken together."""

import math

import numpy as np

from speakrate.measures.spans import TIME_TOLERANCE, Span, is_inside, merge_spans
from speakrate.measures.timeline import SpanStatistics, Timeline


def find_pooled_spans(timeline: Timeline, spans: np.ndarray) -> list[Span]:
    """The union of `spans`, with the timeline's bridges that join two of them."""
    if len(spans) > 1:
        merged = merge_spans(spans)
        margins = np.array([-TIME_TOLERANCE, TIME_TOLERANCE])
        is_joining = is_inside(timeline.bridges + margins, merged).all(axis=1)
        spans = merge_spans(np.r_[merged, timeline.bridges[is_joining]])
    return [(start, end) for start, end in spans.tolist()]


def summarize_pooled(timeline: Timeline, spans: np.ndarray) -> list[SpanStatistics]:
    """Statistics in which no time counts twice, and `talk_share` is of the whole recording."""
    parts = [timeline.summarize(span) for span in find_pooled_spans(timeline, spans)]
    whole = timeline.summarize_conversation((0, math.inf))
    for index, part in enumerate(parts):
        if whole and part.conversation:
            share = part.conversation._replace(total_talk_time=whole.total_talk_time / len(parts))
            parts[index] = part._replace(conversation=share)
    return parts

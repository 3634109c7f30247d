"""Audio files of any container and codec, written by FFmpeg."""

import av
import numpy as np
from soxr import resample

from helpers import RATE


def encode_audio(path, codec, tracks, rate=48000, *, video=False, edit_packet=None, **open_options):
    """`tracks` are mono signals at `RATE`. `edit_packet` may shift a packet, or return False."""
    with av.open(str(path), "w", **open_options) as container:
        picture = container.add_stream("mpeg4", 5, width=32, height=32) if video else None
        rates = rate if isinstance(rate, list) else [rate] * len(tracks)
        streams = [container.add_stream(codec, own, layout="mono") for own in rates]
        if picture:
            container.mux(picture.encode(av.VideoFrame(32, 32, "yuv420p")) + picture.encode())
        packets = []
        for stream, samples, own_rate in zip(streams, tracks, rates, strict=True):
            samples = resample(np.asarray(samples, np.float32), RATE, own_rate)
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate = own_rate
            frame.pts = 0
            packets += stream.encode(frame) + stream.encode()
        for packet in sorted(packets, key=get_packet_time) if len(tracks) > 1 else packets:
            if edit_packet is None or edit_packet(packet) is not False:
                container.mux(packet)
    return path


def get_packet_time(packet):
    return float((packet.pts or 0) * packet.time_base)


def shift_packets(seconds, after=-1.0):
    """An `edit_packet` that delays the packets from time `after` on."""

    def shift_packet(packet):
        if get_packet_time(packet) >= after:
            packet.pts += round(seconds / packet.time_base)
            packet.dts = packet.pts

    return shift_packet

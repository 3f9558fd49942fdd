"""A private PulseAudio server whose null sinks stand in for microphone arrays and a loudspeaker.

PortAudio reaches it through ALSA's pulse plug-in, in any process that has `Rig.environment`.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from driving import eventually

AVAILABLE = all(map(shutil.which, ("pulseaudio", "pactl", "paplay")))
# In the order in which ALSA asks for them; the server would remix any other.
POSITIONS = [
    "front-left",
    "front-right",
    "rear-left",
    "rear-right",
    "front-center",
    "lfe",
    "side-left",
    "side-right",
]
POSITIONS += [f"aux{number}" for number in range(8)]


def deaf_environment(folder):
    """Variables under which PortAudio finds no device, whatever the machine has."""
    (folder / "alsa.conf").write_text("pcm.none { type hw card 99 }")  # PortAudio aborts on an empty one
    return {
        "ALSA_CONFIG_PATH": str(folder / "alsa.conf"),
        "PULSE_SERVER": f"unix:{folder / 'socket'}",
        "PIPEWIRE_RUNTIME_DIR": str(folder),
        "JACK_DEFAULT_SERVER": folder.name,
        "JACK_NO_START_SERVER": "1",
    }


class Rig:
    """Has the input `array` and the output `speaker`, which is also the default."""

    def __init__(self, channels=4, rate=16000, speaker_rate=44100, positions=None):
        self.channels, self.rate, self.speaker_rate = channels, rate, speaker_rate
        self.positions = positions or POSITIONS[:channels]
        self.folder = Path(tempfile.mkdtemp(prefix="rig"))  # short, since a socket's path is limited
        self.environment = deaf_environment(self.folder) | {"PULSE_COOKIE": str(self.folder / "cookie")}
        (self.folder / "alsa.conf").write_text(
            "pcm.array { type asym capture.pcm { type pulse device array.monitor } }\n"
            "pcm.speaker { type asym playback.pcm { type pulse device speaker } }\n"
            "pcm.default { type asym playback.pcm { type pulse device speaker } }\n"
        )
        self._clients = []
        self.start()

    def start(self):
        folder = self.folder
        (folder / "socket").unlink(missing_ok=True)
        options = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --realtime=no --high-priority=no"
        self.server = self._serve(
            *("pulseaudio", *options.split(), "--disable-shm=yes"),
            *("-L", f"module-null-sink {self._sink('speaker', POSITIONS[:2], self.speaker_rate)}"),
            *("-L", f"module-native-protocol-unix socket={folder}/socket auth-cookie={folder}/cookie"),
        )
        while self._control("info").returncode:
            assert self.server.poll() is None, "PulseAudio did not start"
            time.sleep(0.02)
        self.plug()

    def plug(self):
        sink = self._sink("array", self.positions, self.rate)
        self._module = self._control("load-module", "module-null-sink", *sink.split()).stdout.strip()

    def wire_back(self):
        """Add the output `wired`, which plays into the array's last two channels."""
        into = ",".join(POSITIONS[self.channels - 2 : self.channels])
        maps = f"channels=2 channel_map={','.join(POSITIONS[:2])} master_channel_map={into} remix=no"
        self._control("load-module", "module-remap-sink", "sink_name=wired", "master=array", *maps.split())
        with (self.folder / "alsa.conf").open("a") as devices:
            devices.write("pcm.wired { type asym playback.pcm { type pulse device wired } }\n")

    def unplug(self):
        self._control("unload-module", self._module).check_returncode()

    def freeze(self):
        self.server.send_signal(signal.SIGSTOP)

    def kill(self):
        self.server.kill()
        self.server.wait()

    def captures(self):
        """How many streams have a microphone open."""
        return len(self._control("list", "short", "source-outputs").stdout.splitlines())

    def feed(self, signal):
        """Start to play (samples, channels) into the array, with enough in the server to outlast a stall."""
        path = self.folder / "feed.f32"
        path.unlink(missing_ok=True)  # an earlier player keeps its own
        np.asarray(signal, "<f4").tofile(path)
        return self.feed_file(path)

    def feed_file(self, path):
        """As `feed`, from a file of bare 32-bit floats."""
        layout = f"--channel-map={','.join(self.positions)}"
        return self._client("paplay", "array", self.channels, self.rate, layout, "--latency-msec=10000", path)

    def overhear(self, device="speaker"):
        """Start to note what a device plays. Gives a function that returns its first channel so far."""
        path = self.folder / f"heard{len(self._clients)}.f32"
        channels, rate = (2, self.speaker_rate) if device == "speaker" else (self.channels, self.rate)
        self._client("parec", f"{device}.monitor", channels, rate, "--latency-msec=20", path)
        eventually(lambda: path.exists() and path.stat().st_size)
        return lambda: np.fromfile(path, "<f4")[::channels]

    def close(self):
        for process in (*self._clients, self.server):
            process.kill()
            process.wait()
        shutil.rmtree(self.folder)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _serve(self, *words):
        """Start a server that knows nothing of the user's own settings, sockets or buses."""
        homes = ("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME")
        buses = ("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS")
        private = dict.fromkeys(homes, str(self.folder)) | dict.fromkeys(
            buses, f"unix:path={self.folder}/bus"
        )
        return subprocess.Popen(words, env=os.environ | self.environment | private, stderr=subprocess.DEVNULL)

    def _sink(self, name, positions, rate):
        form = f"channels={len(positions)} channel_map={','.join(positions)} rate={rate} format=float32le"
        return f"sink_name={name} {form} norewinds=1"

    def _control(self, *words):
        return subprocess.run(
            ["pactl", *words], env=os.environ | self.environment, capture_output=True, text=True
        )

    def _client(self, program, device, channels, rate, *words):
        form = f"--raw --format=float32le --channels={channels} --rate={rate} --device={device}"
        client = subprocess.Popen(
            [program, *form.split(), *words], env=os.environ | self.environment, stderr=subprocess.DEVNULL
        )
        self._clients.append(client)
        return client

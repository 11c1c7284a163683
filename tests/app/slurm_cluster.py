"""A real Slurm of one node, on loopback, with all its state in one folder."""

import os
import pwd
import select
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

from support import wait_for

PROGRAMS = ["munged", "mungekey", "slurmctld", "slurmd", "sbatch"]


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.strip()


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def in_terminal(options, typed):
    """Types a line into the shell of `srun --pty`, and returns what the terminal has shown."""
    keyboard, terminal = os.openpty()
    with subprocess.Popen(
        ["srun", *options, "--pty", "bash", "--norc"], stdin=terminal, stdout=terminal, stderr=terminal
    ):
        os.close(terminal)
        shown, is_typed = b"", False
        with suppress(OSError):
            while select.select([keyboard], [], [], 100)[0] and (piece := os.read(keyboard, 4096)):
                shown += piece
                if not is_typed and b"bash-" in shown:
                    is_typed = os.write(keyboard, f"{typed}; exit\n".encode())
        os.close(keyboard)
    return shown.decode()


def configuration(folder):
    host = socket.gethostname().split(".")[0]
    user = pwd.getpwuid(os.geteuid()).pw_name
    controller_port, node_port = free_ports(2)
    keys = {
        "ClusterName": "krylane",
        "SlurmUser": user,
        "SlurmdUser": user,
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmctldPort": controller_port,
        "SlurmdPort": node_port,
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        # A requeued job waits until its credential has expired.
        "AuthInfo": f"socket={folder}/munge.socket,cred_expire=5",
        "StateSaveLocation": folder,
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "node.pid",
        "MailProg": "/bin/true",
        # A container has no control groups of its own, and may have fewer cores than the jobs ask for.
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "SlurmdParameters": "config_overrides",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SchedulerParameters": "sched_interval=1,batch_sched_delay=0",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:2",
        "GresTypes": "gpu",
        "PartitionName": "tests Nodes=ALL Default=YES",
    }
    return "".join(f"{key}={value}\n" for key, value in keys.items())


@contextmanager
def running(folder):
    """SLURM_CONF must name slurm.conf in this folder."""
    with ExitStack() as stack:

        def start(*command):
            log = stack.enter_context((folder / f"{command[0]}.log").open("w"))
            daemon = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(daemon.terminate)

        (folder / "slurm.conf").write_text(configuration(folder))
        # Slurm takes any device for a GPU.
        (folder / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
        subprocess.run(["mungekey", "--create", "--keyfile", folder / "munge.key"], check=True)
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        start("munged", "--foreground", "--force", *(f"--{flag}={folder}/munge.{end}" for flag, end in files.items()))
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D", "-c")
        start("slurmd", "-D")
        wait_for(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle")
        stack.callback(ask, "scancel", f"--user={os.getuid()}")
        yield

"""What an administrator does with profd, on a Machine."""
import itertools
import json
import shlex

import harness
from machine import Machine, wait_for

STORE = "/var/lib/profd/profd.db"
CONFIG = "/etc/profd/profd.conf"
DROP_IN = "/run/systemd/system/profd.service.d/test.conf"


class Guest(Machine):
    unit_numbers = itertools.count(1)

    def install_package(self):
        self.run("dpkg --force-unsafe-io --install /root/profd.deb")

    def restart(self):
        self.run("systemctl reset-failed; systemctl restart profd")

    def restart_with(self, settings):
        self.put(DROP_IN, f"[Service]\n{settings}\n".encode())
        self.run("systemctl daemon-reload")
        self.restart()

    def property(self, name, unit="profd"):
        return self.output(f"systemctl show --value -p {name} {unit}")

    def json(self, arguments, **options):
        return json.loads(self.output(f"profctl {arguments} --json", **options))

    def daemon(self):
        return self.json("status")["daemon"]

    def journal(self):
        """What this run of the service has logged, as it is stored. journalctl gives a message that
        is not plain text as a list of bytes."""
        lines = self.output("journalctl --sync; journalctl -o json _SYSTEMD_INVOCATION_ID="
                            + self.property("InvocationID")).splitlines()
        return [json.loads(line)["MESSAGE"] for line in lines]

    def await_message(self, text):
        return wait_for(lambda: [line for line in self.journal() if text in line], text)

    def sql(self, query, **options):
        """Rows from the stock sqlite3 shell."""
        text = self.output(f"sqlite3 -readonly -json -cmd '.timeout 60000' {STORE} "
                           + shlex.quote(query), **options)
        return [tuple(row.values()) for row in json.loads(text or "[]")]

    def value(self, query, **options):
        ((value,),) = self.sql(query, **options)
        return value

    def start_unit(self, command, *options):
        unit = f"work-{next(self.unit_numbers)}.service"
        self.run(f"systemd-run -q -u {unit} {' '.join(options)} {command}")
        return unit

    def run_unit(self, command, *options):
        """Runs a service to its end. Gives its name, and the truth that it printed."""
        unit = self.start_unit(command, "--wait", "-p StandardOutput=truncate:/run/truth", *options)
        return unit, harness.printed_truth(self.output("cat /run/truth"))

    def history_of(self, unit):
        """Samples and seconds in the always-on profile."""
        ((samples, weight_ns),) = self.sql(
            "SELECT total(count), total(weight_ns) FROM samples JOIN recordings AS r "
            f"ON r.id = recording_id WHERE kind = 'continuous' AND unit = '{unit}'")
        return samples, weight_ns / 1e9

    def await_history(self):
        """Waits until a later service's function has its name in the store. All that ran before is
        then there too."""
        unit = self.start_unit("consume", "-p CPUQuota=20%")
        wait_for(lambda: "consume" in self.functions_of(unit), "the history to catch up")
        self.run(f"systemctl stop {unit}")

    def functions_of(self, unit):
        return {name for name, in self.sql(
            "SELECT DISTINCT function FROM stack_frames WHERE stack_id IN "
            f"(SELECT stack_id FROM samples WHERE unit = '{unit}')")}

    def newest_recording(self):
        return self.json("list")["recordings"][-1]


def assert_seconds(measured, truth, samples):
    """A process shares its CPU with others, so each sample is at worst a coin's toss."""
    assert abs(measured / truth - 1) <= 2 * harness.sampling_error(0.5, samples), (measured, truth)

// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/cli-registered.h"
#include "ns3/innet-text.h"
#include "ns3/p4-export.h"

namespace ns3::innet
{
namespace
{

constexpr const char* GUARD_WATCH =
#include "guard_watch.py.inc"
    ;
constexpr const char* GUARD_CONTROL =
#include "guard_control.py.inc"
    ;
constexpr const char* GUARD_CONTROLLER =
#include "guard-controller.py.inc"
    ;
constexpr const char* GUARD_CONTROLLER_BFRT =
#include "guard-controller-bfrt.py.inc"
    ;
constexpr const char* GUARD_CONTROLLER_BMV2 =
#include "guard-controller-bmv2.py.inc"
    ;

constexpr const char* GUARD_README = R"(## The guards' controller

A guard drops nothing until its controller runs. That numbers the rounds, answers each digest with
the policy in `guard.json`, and sets how much of each level is dropped. It does not learn. The victim
must send each guard its load once a step: a UDP datagram to port 16770 of any host behind the guard,
with eight bytes of zeros, the load in 16 bits (1024 is a full link; count what was discarded too),
and two bytes of zeros.

`guard_watch.py` and `guard_control.py` have the logic, and need only Python. To try it against an
attack, with the flags that you exported with:

```sh
innet run ddos --program=ddos_guard.p4 --controller=controller.py
```
)";

constexpr const char* GUARD_ON_A_CHIP = R"(
On a switch, load the guard's entries, and then in this folder:

```sh
GUARD=guard0 bfshell -b "$PWD"/controller-bfrt.py
```

A chip hands over digests in batches, and Python takes time, so export with a `--step` and a `--share`
that suit your network, such as `--step=50ms --duration=1s`. This script has not run on a chip.
)";

constexpr const char* GUARD_ON_BMV2 = R"(
On BMv2, start this in the shell of `bmv2_network.py`. It controls every guard:

    python3 controller-bmv2.py &

BMv2 is slow, so export with a `--step` and a `--share` that suit it, such as
`--step=500ms --share=10kbps --duration=10s`.
)";

constexpr const char* GUARD_BY_RULE = R"(
**This controller follows the fixed rule.** For a learned policy, export with a run's `--policy-file`.
)";

constexpr const char* GUARD_UNTRAINED = R"(
**The policy is untrained**, and defends against nothing. Export with a run's `--policy-file`.
)";

std::string
WriteController(const Document& design, const std::string& target, OutputFolder& folder)
{
    const Document& guards = design.At("ddos_guards");
    guards.RequireFormat(1);
    folder.Write("guard.json", guards.ToJson(false) + "\n");
    folder.Write("guard_watch.py", GUARD_WATCH);
    folder.Write("guard_control.py", GUARD_CONTROL);
    folder.Write("controller.py", GUARD_CONTROLLER);
    const bool chip = StartsWith(target, "tofino");
    folder.Write(chip ? "controller-bfrt.py" : "controller-bmv2.py",
                 chip ? GUARD_CONTROLLER_BFRT : GUARD_CONTROLLER_BMV2);
    const char* lack = guards.Has("rule") ? GUARD_BY_RULE : GUARD_UNTRAINED;
    return Concat(GUARD_README,
                  chip ? GUARD_ON_A_CHIP : GUARD_ON_BMV2,
                  guards.At("trained").AsBool() ? "" : lack);
}

const Registered<P4ExportAddition> GUARD_ADDITION({{"ddos_guards", WriteController}});

} // namespace
} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "p4-control-plane.h"

#include "p4-controller.h"

#include "ns3/innet-log.h"
#include "ns3/innet-run-record.h"
#include "ns3/innet-text.h"
#include "ns3/innet-unused-flags.h"

namespace ns3::innet
{

namespace
{

/// Crossings of the link that a controller may still need when the traffic and its timers are over.
constexpr Picoseconds LAST_CROSSINGS = 100;

uint64_t
CountHostFrames(const Network& network)
{
    uint64_t sent = 0;
    for (const NodeId host : network.GetTopology().GetHosts())
    {
        const NetDeviceContainer& devices = network.GetDevices(host);
        for (uint32_t i = 0; i < devices.GetN(); ++i)
        {
            sent += GetFramePort(devices.Get(i)).GetCounters().crossings;
        }
    }
    return sent;
}

} // namespace

pisa::Entries
RunSetUpScript(const std::string& path, const PisaHelper::SharedProgram& program)
{
    return P4Controller({path, false, LogNotice}).SetUp({"s0", program, {}, 1, ""});
}

struct P4ControlPlane::State
{
    /// @return a new process for the script in @p file
    P4Controller& Launch(RunRecord& run, const std::string& file)
    {
        const auto notice = [this, &run](const std::string& text) {
            if (notices.insert(text).second)
            {
                run.Notice(text);
            }
        };
        const bool isOutputTaken = run.GetFlags().IsChanged("json");
        return *controllers.emplace_back(std::make_unique<P4Controller>(
            ControlScript::Options{file, isOutputTaken, notice, arguments}));
    }

    /// Starts --controller: once, or for each of @p switches.
    void StartController(RunRecord& run, const std::vector<ControlledSwitch>& switches)
    {
        P4Controller& first = Launch(run, path);
        if (!first.IsForOneSwitch())
        {
            first.Start(switches, link, *clock, counts);
            return;
        }
        for (size_t i = 0; i < switches.size(); ++i)
        {
            (i == 0 ? first : Launch(run, path)).Start({switches[i]}, link, *clock, counts);
        }
    }

    Picoseconds FindLastTimer() const
    {
        Picoseconds last = 0;
        for (const auto& controller : controllers)
        {
            last = std::max(last, controller->FindLastTimer());
        }
        return last;
    }

    std::string path;                 ///< --controller
    std::string arguments;            ///< --controller-args
    ControlLink link;                 ///< From the flags.
    std::optional<Picoseconds> until; ///< --control-until
    ControlCounts counts;
    std::optional<ControlClock> clock;
    std::vector<std::unique_ptr<P4Controller>> controllers;
    std::map<std::string, P4Controller*> residents; ///< Set-up scripts that stay, by switch.
    std::set<std::string> notices;                  ///< Given so far.
};

P4ControlPlane::P4ControlPlane()
    : m_state(std::make_unique<State>())
{
}

P4ControlPlane::~P4ControlPlane() = default;

void
P4ControlPlane::AddFlags(Flags& flags)
{
    ControlLink& link = m_state->link;
    flags.AddInput("controller", "A Python file that controls the switches", m_state->path);
    flags.Add("controller-args",
              "Words for sys.argv of the controller and of set-up scripts",
              m_state->arguments);
    flags.AddDuration("control-delay", "Time to the controller, one way", link.delay)
        .Range(0, SECOND);
    flags.AddRate("control-rate", "Of each switch's link to the controller", link.rate)
        .Range(1e3, 1e13);
    flags.Add("control-queue", "Digests and packets that can wait, at each end", link.queue)
        .Range(1, 1e6);
    flags
        .AddDuration("control-until",
                     "When the controller's timers end; auto is with the traffic",
                     m_state->until)
        .Range(0, 86400 * SECOND);
    flags
        .Add("cpu-port",
             "Port to the controller; auto is 255 for v1model, 320 for TNA, 0 for T2NA",
             link.cpuPort)
        .Range(0, pisa::DROP_PORT - 1);
}

void
P4ControlPlane::SetController(const std::string& path, Picoseconds delay)
{
    m_state->path = path;
    m_state->link.delay = delay;
}

pisa::Entries
P4ControlPlane::RunSetUp(RunRecord& run, const std::string& path, const pisa::SwitchDesign& design)
{
    State& state = *m_state;
    P4Controller& script = state.Launch(run, path);
    pisa::Entries entries = script.SetUp(design);
    if (script.IsDone())
    {
        state.controllers.pop_back();
        return entries;
    }
    if (!state.path.empty())
    {
        throw InputError(path,
                         0,
                         "it waits for events or timers, so it is the switch's controller, "
                         "and --controller cannot be a second one");
    }
    state.residents[design.name] = &script;
    return entries;
}

bool
P4ControlPlane::HasController() const
{
    return !m_state->path.empty() || !m_state->residents.empty();
}

void
P4ControlPlane::Start(RunRecord& run,
                      const Network& network,
                      const PisaHelper& helper,
                      size_t count,
                      Picoseconds lastStart)
{
    State& state = *m_state;
    if (!HasController())
    {
        NoticeUnused(
            run,
            {"control-delay", "control-rate", "control-queue", "control-until", "cpu-port"},
            "without a controller");
        return;
    }
    if (helper.GetSwitches().empty())
    {
        throw InputError("--controller: the topology has no switch");
    }
    run.Start(); // --describe ends here
    state.clock.emplace(ControlClock::Ending{state.until,
                                             lastStart,
                                             std::max(SECOND, LAST_CROSSINGS * state.link.delay),
                                             [&network] { return CountHostFrames(network); },
                                             [&state] { return state.FindLastTimer(); }});
    std::vector<ControlledSwitch> switches;
    for (pisa::SwitchDesign& design : pisa::ReadSwitches(helper.Describe()))
    {
        switches.push_back({helper.GetSwitches()[switches.size()], std::move(design)});
        if (P4Controller* resident = state.residents[switches.back().design.name])
        {
            resident->Start({switches.back()}, state.link, *state.clock, state.counts);
        }
    }
    if (!state.path.empty())
    {
        switches.resize(count > 0 ? count : switches.size());
        state.StartController(run, switches);
    }
}

void
P4ControlPlane::Stop(RunRecord& run)
{
    if (!m_state->clock)
    {
        return;
    }
    const ControlCounts& counts = m_state->counts;
    run.SetMetric("control_digests", counts.digests);
    run.SetMetric("control_packets_in", counts.packetsIn);
    run.SetMetric("control_packets_out", counts.packetsOut);
    run.SetMetric("control_idle_timeouts", counts.idle);
    run.SetMetric("control_operations", counts.operations);
    run.SetMetric("control_drops", counts.drops);
    for (const auto& controller : m_state->controllers)
    {
        controller->Stop();
    }
}

} // namespace ns3::innet

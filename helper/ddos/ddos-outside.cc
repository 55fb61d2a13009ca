// SPDX-License-Identifier: GPL-2.0-only

#include "ddos-outside.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"

namespace ns3::innet
{

namespace
{

/// The sources send until the run stops, so the clock need not look for the end of the traffic.
ControlClock::Ending
EndWithTheRun(Picoseconds duration)
{
    return {duration,
            duration,
            SECOND,
            [] { return static_cast<uint64_t>(NowPicoseconds()); },
            [duration] { return duration; }};
}

} // namespace

OutsideControllers::OutsideControllers(RunRecord& run,
                                       const DdosOptions& options,
                                       const PisaHelper& helper)
    : m_clock(EndWithTheRun(options.duration))
{
    ControlLink link;
    link.delay = options.agent.site.controlDelay;
    const ControlScript::Options script{options.controller,
                                        run.GetFlags().IsChanged("json"),
                                        [&run](const std::string& text) { run.Notice(text); }};
    const std::vector<pisa::SwitchDesign> designs = pisa::ReadSwitches(helper.Describe());
    for (uint32_t guard = 0; guard < options.agents; ++guard)
    {
        m_scripts.push_back(std::make_unique<P4Controller>(script));
        m_scripts.back()->Start({{helper.GetSwitches()[guard], designs[guard]}},
                                link,
                                m_clock,
                                m_counts);
    }
}

void
OutsideControllers::Report(RunRecord& run)
{
    run.SetMetric("control_digests", m_counts.digests);
    run.SetMetric("control_operations", m_counts.operations);
    run.SetMetric("control_drops", m_counts.drops);
    for (const auto& script : m_scripts)
    {
        script->Stop();
    }
}

} // namespace ns3::innet

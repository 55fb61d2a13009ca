// SPDX-License-Identifier: GPL-2.0-only

#include "net-scenario.h"

#include "ns3/double.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-topology-document.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

/// @return the default of a channel's attribute if the user has changed it, or else null
template <typename Value>
Ptr<const Value>
FindChangedDefault(const char* attribute)
{
    TypeId::AttributeInformation info;
    EthernetChannel::GetTypeId().LookupAttributeByName(attribute, &info);
    return info.initialValue != info.originalInitialValue
               ? DynamicCast<const Value>(info.initialValue)
               : nullptr;
}

} // namespace

void
NetworkOptions::AddFlags(Flags& flags)
{
    flags.AddInput("topology", "star, leaf-spine:LxSxH, fat-tree:K, or a file", topology);
    AddLinkFlags(flags);
}

void
NetworkOptions::AddLinkFlags(Flags& flags)
{
    m_flags = &flags;
    flags.AddRate("rate", "Rate of each link, one way", rate)
        .Range(LinkSpec::LEAST_RATE, LinkSpec::MOST_RATE);
    flags.AddDuration("delay", "Delay of each link, one way", delay).Range(0, LinkSpec::MOST_DELAY);
    AddHostDelayFlag(flags, hostDelay);
    flags.AddProbability("loss", "Chance that a link crossing is lost", loss);
    flags.AddProbability("corrupt", "Chance that a link crossing flips a bit", corrupt);
    flags.AddProbability("duplicate", "Chance that a link crossing arrives twice", duplicate);
    flags.AddDuration("jitter", "Most extra delay of a link crossing; it reorders", jitter)
        .Range(0, LinkSpec::MOST_DELAY);
}

void
NetworkOptions::AdoptAttributes()
{
    const auto isFree = [this](const char* flag) {
        return m_flags == nullptr || !m_flags->IsGiven(flag);
    };
    if (const auto value = FindChangedDefault<DataRateValue>("DataRate"); value && isFree("rate"))
    {
        rate = value->Get().GetBitRate();
    }
    for (const auto& [attribute, flag, variable] : {std::tuple{"Delay", "delay", &delay},
                                                    {"HostDelay", "host-delay", &hostDelay},
                                                    {"Jitter", "jitter", &jitter}})
    {
        if (const auto value = FindChangedDefault<TimeValue>(attribute); value && isFree(flag))
        {
            *variable = ToPicoseconds(value->Get());
        }
    }
    for (const auto& [attribute, flag, variable] : {std::tuple{"Loss", "loss", &loss},
                                                    {"Corrupt", "corrupt", &corrupt},
                                                    {"Duplicate", "duplicate", &duplicate}})
    {
        if (const auto value = FindChangedDefault<DoubleValue>(attribute); value && isFree(flag))
        {
            *variable = value->Get();
        }
    }
}

Topology
NetworkOptions::MakeTopology(RunRecord& run, uint32_t starHosts)
{
    AdoptAttributes();
    Topology loaded = LoadTopology(topology, starHosts, {rate, delay, 0});
    for (const std::string& notice : loaded.GetNotices())
    {
        run.Notice(notice);
    }
    const auto noteOverride = [&](const char* flag, auto field, auto value) {
        const auto& links = loaded.GetLinks();
        const auto own = std::count_if(links.begin(), links.end(), [&](const TopologyLink& link) {
            return link.spec.*field != value;
        });
        if (own > 0 && m_flags != nullptr && m_flags->IsChanged(flag))
        {
            if (static_cast<std::size_t>(own) == links.size())
            {
                throw InputError(Concat("--", flag, " would apply to no link, since ", topology) +
                                 " gives each its own; change the file, or leave the flag out");
            }
            run.Notice(Concat(own, " of ", links.size(), " links keep the ", flag, " that ") +
                       Concat(topology, " gives them, in place of --", flag));
        }
    };
    noteOverride("rate", &LinkSpec::rate, rate);
    noteOverride("delay", &LinkSpec::delay, delay);
    run.Describe("topology", [&loaded] { return DescribeTopology(loaded); });
    return loaded;
}

EthernetHelper
NetworkOptions::MakeLinks()
{
    AdoptAttributes();
    EthernetHelper links;
    links.SetChannelAttribute("DataRate", DataRateValue(DataRate(rate)));
    links.SetChannelAttribute("Delay", TimeValue(FromPicoseconds(delay)));
    links.SetChannelAttribute("HostDelay", TimeValue(FromPicoseconds(hostDelay)));
    links.SetChannelAttribute("Loss", DoubleValue(loss));
    links.SetChannelAttribute("Corrupt", DoubleValue(corrupt));
    links.SetChannelAttribute("Duplicate", DoubleValue(duplicate));
    links.SetChannelAttribute("Jitter", TimeValue(FromPicoseconds(jitter)));
    return links;
}

} // namespace ns3::innet

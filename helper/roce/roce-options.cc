// SPDX-License-Identifier: GPL-2.0-only

#include "roce-options.h"

#include "ns3/innet-run-record.h"
#include "ns3/innet-unused-flags.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr Picoseconds LONGEST_TIMER = 3600 * SECOND;
/// What a packet may have to wait for, in buffers: it crosses several switches.
constexpr double BUFFERS_AHEAD = 4;
constexpr uint64_t USUAL_BUFFER_BYTES = uint64_t{32} << 20;

std::vector<std::string>
NameDcqcnFlags()
{
    return {"dcqcn-gain",
            "dcqcn-alpha-period",
            "dcqcn-decrease-period",
            "dcqcn-increase-period",
            "dcqcn-fast-steps",
            "dcqcn-increase",
            "dcqcn-hyper-increase",
            "dcqcn-least-rate"};
}

/// @return a NIC's timeout, or on slow links a longer one, as an operator would set
Picoseconds
ChooseTimeout(const Topology& topology, const FabricOptions& fabric)
{
    uint64_t slowest = LinkSpec::MOST_RATE;
    for (const TopologyLink& link : topology.GetLinks())
    {
        slowest = std::min(slowest, link.spec.rate);
    }
    const double bits =
        8 * BUFFERS_AHEAD * static_cast<double>(fabric.buffer.value_or(USUAL_BUFFER_BYTES));
    return static_cast<Picoseconds>(std::clamp<double>(bits / static_cast<double>(slowest) * SECOND,
                                                       RoceSettings::NIC_TIMEOUT,
                                                       LONGEST_TIMER));
}

/// Marks are drawn by the packet, so small packets bring a flow more CNPs for its bytes, and more
/// cuts than it recovers from. @return a period of decrease for each further packet in 4 KiB
Picoseconds
ChooseCnpInterval(uint32_t mtu)
{
    return DcqcnSettings().decreasePeriod * (std::max(RoceSettings().mtu / mtu, 1U) - 1);
}

} // namespace

void
RoceOptions::AddFlags(Flags& flags)
{
    flags.AddBytes("mtu", "RoCE: the payload of a full packet", mtu)
        .Range(RoceSettings::LEAST_MTU, RoceSettings::MOST_MTU);
    flags.AddChoice("cc", "RoCE: congestion control", cc, {"dcqcn", "dcqcn-paper", "none"});
    flags.AddChoice("balance",
                    "RoCE: a path for each flow, or each packet",
                    balance,
                    {"ecmp", "spray"});
    flags.AddChoice("recovery",
                    "RoCE: how losses are mended; auto is selective only with spray",
                    recovery,
                    {"auto", "go-back-n", "selective"});
    flags
        .AddBytes("window",
                  "RoCE: a flow's most payload in flight, 0 for any; auto is a round trip's if "
                  "selective, else 0",
                  window)
        .Range(0, 1e12);
    flags
        .AddDuration("timeout",
                     "RoCE: the wait for an ACK; auto is 320us if selective without PFC, else "
                     "67ms, or more on slow links",
                     timeout)
        .Range(MICROSECOND, LONGEST_TIMER);
    flags.Add("retries", "RoCE: timeouts in a row that a connection survives", retries)
        .Range(0, 1000);
    flags.Add("ack-every", "RoCE: packets for each ACK, with go-back-N", ackEvery).Range(1, 1024);
    flags
        .AddDuration("cnp-interval",
                     "RoCE: the least time between a flow's CNPs; auto is 50us for dcqcn-paper, "
                     "else 0 above an --mtu of 2048, 4us there and 12us at 1024",
                     cnpInterval)
        .Range(0, SECOND);
    flags.Add("dcqcn-gain", "DCQCN's g; auto, here and below, is that of --cc", gain).Range(0, 1);
    flags.AddDuration("dcqcn-alpha-period", "Between updates of alpha", alphaPeriod)
        .Range(NANOSECOND, SECOND);
    flags.AddDuration("dcqcn-decrease-period", "The least time between cuts", decreasePeriod)
        .Range(NANOSECOND, SECOND);
    flags.AddDuration("dcqcn-increase-period", "Between increases", increasePeriod)
        .Range(MICROSECOND, SECOND);
    flags.Add("dcqcn-fast-steps", "Increases that keep the target, F", fastSteps).Range(0, 1000);
    flags.AddRate("dcqcn-increase", "The additive increase", increase)
        .Range(0, LinkSpec::MOST_RATE);
    flags.AddRate("dcqcn-hyper-increase", "The hyper increase", hyperIncrease)
        .Range(0, LinkSpec::MOST_RATE);
    flags.AddRate("dcqcn-least-rate", "The rate below which it does not cut", leastRate)
        .Range(LinkSpec::LEAST_RATE, LinkSpec::MOST_RATE);
}

void
RoceOptions::RefuseChanged(const Flags& flags, const std::string& why)
{
    std::vector<std::string> names = NameDcqcnFlags();
    names.insert(names.end(),
                 {"mtu",
                  "cc",
                  "balance",
                  "recovery",
                  "window",
                  "timeout",
                  "retries",
                  "ack-every",
                  "cnp-interval",
                  "pfc-alpha",
                  "pfc-classes",
                  "ecn",
                  "ecn-min",
                  "ecn-max",
                  "ecn-probability"});
    for (const std::string& name : names)
    {
        if (flags.IsChanged(name))
        {
            throw InputError(Concat("--", name, ' ', why));
        }
    }
}

DcqcnSettings
RoceOptions::MakeDcqcnSettings()
{
    DcqcnSettings settings = cc == "dcqcn-paper" ? DcqcnSettings::OfPaper() : DcqcnSettings();
    const auto merge = [](auto& flag, auto& setting) {
        if (flag)
        {
            const auto given = *flag;
            setting = given;
        }
        flag = setting;
    };
    merge(gain, settings.gain);
    merge(alphaPeriod, settings.alphaPeriod);
    merge(decreasePeriod, settings.decreasePeriod);
    merge(increasePeriod, settings.increasePeriod);
    merge(fastSteps, settings.fastSteps);
    merge(increase, settings.increase);
    merge(hyperIncrease, settings.hyperIncrease);
    merge(leastRate, settings.leastRate);
    return settings;
}

RoceSettings
RoceOptions::MakeSettings(const Topology& topology, const FabricOptions& fabric, uint8_t classes)
{
    if (mtu % 4 != 0)
    {
        throw InputError(Concat("--mtu must be a multiple of 4, not ", mtu));
    }
    RoceSettings settings;
    settings.mtu = mtu;
    settings.spray = balance == "spray";
    if (recovery == "auto")
    {
        recovery = settings.spray ? "selective" : "go-back-n";
    }
    const bool isSelective = recovery == "selective";
    settings.recovery = isSelective ? RoceRecovery::SELECTIVE : RoceRecovery::GO_BACK_N;
    settings.ackEvery = ackEvery;
    settings.window = window;
    settings.retries = retries;
    timeout = settings.timeout = timeout.value_or(
        isSelective && !fabric.pfc ? RoceSettings::IRN_TIMEOUT : ChooseTimeout(topology, fabric));
    cnpInterval = settings.cnpInterval =
        cnpInterval.value_or(cc == "dcqcn-paper" ? 50 * MICROSECOND : ChooseCnpInterval(mtu));
    for (const uint32_t priority : {0, 1, 2, 3, 4, 5, 7, 6}) // the last that is free
    {
        settings.cnpPriority = (classes >> priority & 1) == 0 ? priority : settings.cnpPriority;
    }
    settings.congestion = cc == "none" ? nullptr : MakeDcqcn(MakeDcqcnSettings());
    return settings;
}

RoceSettings
RoceOptions::MakeSettings(RunRecord& run,
                          const Topology& topology,
                          const FabricOptions& fabric,
                          uint8_t classes)
{
    RoceSettings settings = MakeSettings(topology, fabric, classes);
    if (settings.recovery == RoceRecovery::SELECTIVE)
    {
        NoticeUnused(run, {"ack-every"}, "with selective repeat, which acknowledges each packet");
    }
    if (!fabric.pfc)
    {
        NoticeUnused(run, {"pfc-alpha"}, "with --pfc=false");
    }
    if (!fabric.marks)
    {
        NoticeUnused(run, {"ecn-min", "ecn-max", "ecn-probability"}, "with --ecn=false");
    }
    if (cc != "dcqcn")
    {
        NoticeUnused(run,
                     cc == "none" ? NameDcqcnFlags()
                                  : std::vector<std::string>{"dcqcn-decrease-period"},
                     "with --cc=" + cc);
    }
    return settings;
}

} // namespace ns3::innet

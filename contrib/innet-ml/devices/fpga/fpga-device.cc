// SPDX-License-Identifier: GPL-2.0-only

#include "fpga-device.h"

#include "ns3/innet-clock.h"
#include "ns3/simulator.h"
#include "ns3/trace-source-accessor.h"
#include "ns3/uinteger.h"

#include <algorithm>

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(FpgaDevice);

TypeId
FpgaDevice::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::innet::FpgaDevice")
            .SetParent<Object>()
            .SetGroupName("InnetMl")
            .AddConstructor<FpgaDevice>()
            .AddAttribute("CyclesPerEvent",
                          "Clock cycles that one simulator event computes",
                          UintegerValue(1024),
                          MakeUintegerAccessor(&FpgaDevice::m_cyclesPerEvent),
                          MakeUintegerChecker<uint32_t>(1))
            .AddTraceSource("Burst",
                            "A burst of cycles has ended",
                            MakeTraceSourceAccessor(&FpgaDevice::m_burstTrace),
                            "ns3::innet::FpgaDevice::BurstCallback");
    return tid;
}

void
FpgaDevice::Load(const FpgaProfile& profile, const FpgaNeeds& needs)
{
    m_use = FitFpga(needs, profile);
    m_clock = FpgaClock(m_use.clockHz);
}

void
FpgaDevice::Run(FpgaLogic& logic)
{
    const bool wasBusy = IsBusy();
    m_logic = &logic;
    if (!wasBusy)
    {
        m_edge = std::max(m_edge, m_clock.GetNextCycle(NowPicoseconds()));
        m_event = Simulator::ScheduleNow(&FpgaDevice::BeginBurst, this);
    }
}

const FpgaUse&
FpgaDevice::GetUse() const
{
    return m_use;
}

const FpgaClock&
FpgaDevice::GetClock() const
{
    return m_clock;
}

uint64_t
FpgaDevice::GetCycles() const
{
    return m_cycles;
}

bool
FpgaDevice::IsBusy() const
{
    return m_logic != nullptr;
}

void
FpgaDevice::DoDispose()
{
    m_event.Cancel();
    m_logic = nullptr;
    Object::DoDispose();
}

void
FpgaDevice::BeginBurst()
{
    const uint64_t cycles = m_logic->Advance(m_cyclesPerEvent);
    if (cycles == 0)
    {
        m_logic = nullptr;
        return;
    }
    m_edge += cycles;
    const Time delay = FromPicoseconds(m_clock.GetEdge(m_edge)) - Simulator::Now();
    m_event = Simulator::Schedule(delay, &FpgaDevice::EndBurst, this, cycles);
}

void
FpgaDevice::EndBurst(uint64_t cycles)
{
    m_cycles += cycles;
    m_burstTrace(m_cycles);
    BeginBurst();
}

} // namespace ns3::innet

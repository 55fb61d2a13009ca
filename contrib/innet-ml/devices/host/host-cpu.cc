// SPDX-License-Identifier: GPL-2.0-only

#include "host-cpu.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-profile.h"
#include "ns3/simulator.h"
#include "ns3/string.h"

#include <cmath>
#include <utility>

namespace ns3::innet
{

namespace
{

Picoseconds
ReadTime(const Document& value, Picoseconds least)
{
    const Picoseconds time = value.AsDuration();
    if (time < least || time > SECOND)
    {
        value.Fail("expected a time from " + FormatDuration(least) + " to 1s");
    }
    return time;
}

PcieLink
ReadPcie(const Document& table)
{
    const uint64_t rate = table.At("rate").AsRate();
    if (rate < 1000000)
    {
        table.At("rate").Fail("expected at least 1Mbps");
    }
    return {ReadTime(table.At("latency"), 0), rate};
}

} // namespace

HostProfile::HostProfile(const Document& profile)
    : source(profile),
      clockHz(profile.At("clock_mhz").AsReal(1, 100000) * 1e6),
      cores(profile.At("cores").AsInteger(1, 1024)),
      threadsPerCore(profile.At("threads_per_core").AsInteger(1, 8)),
      sharedCoreSlowdown(profile.At("shared_core_slowdown").AsReal(1, 8)),
      timeSlice(ReadTime(profile.At("time_slice"), MICROSECOND)),
      pollTime(ReadTime(profile.At("poll_time"), 0)),
      jitter(profile.At("noise").At("jitter").AsReal(0, 1)),
      interruptsPerSecond(profile.At("noise").At("interrupts_per_s").AsReal(0, 100000)),
      interruptTime(ReadTime(profile.At("noise").At("interrupt_time"), 0)),
      pcie(ReadPcie(profile.At("pcie"))),
      vnfRoundTrip(ReadTime(profile.At("vnf").At("round_trip"), 0))
{
}

double
HostProfile::GetCycles(const std::string& key) const
{
    return source.At("cycles").At(key).AsReal(0, 1e8);
}

NS_OBJECT_ENSURE_REGISTERED(HostCpu);

TypeId
HostCpu::GetTypeId()
{
    static TypeId tid = TypeId("ns3::innet::HostCpu")
                            .SetParent<Object>()
                            .SetGroupName("InnetMl")
                            .AddConstructor<HostCpu>()
                            .AddAttribute("Profile",
                                          "A built-in host profile, or the path of one",
                                          StringValue("collector"),
                                          MakeStringAccessor(&HostCpu::m_profileName),
                                          MakeStringChecker());
    return tid;
}

HostCpu::HostCpu()
    : m_jitter(CreateObject<NormalRandomVariable>()),
      m_random(CreateObject<ExponentialRandomVariable>())
{
}

void
HostCpu::SetProfile(const Document& profile)
{
    if (m_profile)
    {
        throw InputError("a host's profile cannot change once the host is in use");
    }
    const HostProfile& loaded = m_profile.emplace(profile);
    m_threads.resize(size_t{loaded.cores} * loaded.threadsPerCore);
}

const HostProfile&
HostCpu::GetProfile()
{
    if (!m_profile)
    {
        SetProfile(LoadProfile(m_profileName, "host"));
    }
    return m_profile.value();
}

int64_t
HostCpu::AssignStreams(int64_t stream)
{
    m_jitter->SetStream(stream);
    m_random->SetStream(stream + 1);
    return 2;
}

void
HostCpu::DoDispose()
{
    for (Thread& thread : m_threads)
    {
        thread.event.Cancel();
        thread.jobs.clear();
    }
    Object::DoDispose();
}

double
HostCpu::DrawLength(double cycles)
{
    const HostProfile& profile = GetProfile();
    const double seconds =
        cycles / profile.clockHz * std::exp(profile.jitter * m_jitter->GetValue(0, 1));
    double length = seconds * SECOND;
    // Interruptions arrive as a Poisson process.
    double expected = seconds * profile.interruptsPerSecond;
    while ((expected -= m_random->GetValue(1, 0)) > 0)
    {
        length += static_cast<double>(profile.interruptTime) * m_random->GetValue(1, 0);
    }
    return length;
}

void
HostCpu::Run(uint32_t process, double cycles, std::function<void()> done)
{
    const uint32_t core = process % GetProfile().cores;
    Thread& thread = m_threads[process % m_threads.size()];
    Account(core);
    Job job{process, DrawLength(cycles), std::move(done)};
    // A process that finds more work while it polls has not given up its slice.
    if (process == thread.owner && NowPicoseconds() < thread.pollEnd)
    {
        thread.jobs.push_front(std::move(job));
    }
    else
    {
        thread.jobs.push_back(std::move(job));
    }
    Plan(core);
}

void
HostCpu::Account(uint32_t core)
{
    const Picoseconds now = NowPicoseconds();
    for (size_t index = core; index < m_threads.size(); index += GetProfile().cores)
    {
        Thread& thread = m_threads[index];
        if (thread.running)
        {
            thread.jobs.front().left -= static_cast<double>(now - thread.since) / thread.slowdown;
        }
        thread.since = now;
    }
}

void
HostCpu::Plan(uint32_t core)
{
    const HostProfile& profile = GetProfile();
    const Picoseconds now = NowPicoseconds();
    uint32_t busy = 0;
    for (size_t index = core; index < m_threads.size(); index += profile.cores)
    {
        busy += m_threads[index].jobs.empty() ? 0 : 1;
    }
    for (uint32_t index = core; index < m_threads.size(); index += profile.cores)
    {
        Thread& thread = m_threads[index];
        thread.event.Cancel();
        thread.running = !thread.jobs.empty() &&
                         (thread.jobs.front().process == thread.owner || now >= thread.pollEnd);
        if (!thread.running)
        {
            if (!thread.jobs.empty())
            {
                thread.event =
                    Simulator::Schedule(FromPicoseconds(thread.pollEnd - now + NANOSECOND),
                                        &HostCpu::Expire,
                                        this,
                                        index);
            }
            continue;
        }
        const Job& job = thread.jobs.front();
        thread.pollEnd = 0;
        if (job.process != thread.owner || now >= thread.sliceEnd)
        {
            thread.owner = job.process;
            thread.sliceEnd = now + profile.timeSlice;
        }
        thread.slowdown = busy > 1 ? profile.sharedCoreSlowdown : 1;
        const double length =
            std::clamp(job.left * thread.slowdown, 0.0, static_cast<double>(thread.sliceEnd - now));
        thread.event = Simulator::Schedule(FromPicoseconds(std::llround(length)),
                                           &HostCpu::Expire,
                                           this,
                                           index);
    }
}

void
HostCpu::Expire(uint32_t index)
{
    const uint32_t core = index % GetProfile().cores;
    Account(core);
    Thread& thread = m_threads[index];
    if (!std::exchange(thread.running, false))
    {
        Plan(core); // the owner has polled in vain
        return;
    }
    Job job = std::move(thread.jobs.front());
    thread.jobs.pop_front();
    // The simulator's clock may be as coarse as a nanosecond.
    if (job.left > NANOSECOND)
    {
        thread.sliceEnd = 0;
        thread.jobs.push_back(std::move(job));
    }
    else
    {
        thread.pollEnd = std::min(NowPicoseconds() + GetProfile().pollTime, thread.sliceEnd);
        job.done();
    }
    Plan(core);
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#ifndef HOST_CPU_H
#define HOST_CPU_H

#include "host-pcie.h"

#include "ns3/event-id.h"
#include "ns3/innet-document.h"
#include "ns3/object.h"
#include "ns3/random-variable-stream.h"

#include <deque>
#include <functional>

namespace ns3::innet
{

/// The shape and the costs of a server: a profile of kind "host", checked and typed.
struct HostProfile
{
    /// Read @p profile, which came from LoadProfile. @throws InputError with file and key
    explicit HostProfile(const Document& profile);

    /// @return a cost from the profile's [cycles] table, where programs keep their own
    double GetCycles(const std::string& key) const;

    Document source;            ///< All of it.
    double clockHz;             ///< Of a core.
    uint32_t cores;             ///< Physical ones.
    uint32_t threadsPerCore;    ///< Hardware threads.
    double sharedCoreSlowdown;  ///< Of a job while another thread of its core is busy.
    Picoseconds timeSlice;      ///< For which a process may keep a thread that others want.
    Picoseconds pollTime;       ///< For which it keeps the thread, looking for more work.
    double jitter;              ///< Standard deviation of the logarithm of a job's length.
    double interruptsPerSecond; ///< Disturbances that a running job suffers.
    Picoseconds interruptTime;  ///< The mean length of one.
    PcieLink pcie;              ///< Between the NIC and memory, idle.
    Picoseconds vnfRoundTrip;   ///< What a virtual network function's framework adds.
};

/**
 * The processors of a server, which run jobs of so many cycles for processes.
 *
 * A job's length varies: by log-normal jitter, and by rare interruptions. Processes are pinned to
 * hardware threads in turn, one per core first. Threads of one core slow each other down, and
 * processes on one thread take turns in time slices, which is what stretches the tail when a host
 * is oversubscribed.
 */
class HostCpu : public Object
{
  public:
    /// @return the TypeId
    static TypeId GetTypeId();

    HostCpu();

    /// Use @p profile in place of the Profile attribute. Call it before anything else.
    void SetProfile(const Document& profile);

    /// @return the profile, which is loaded on first use
    const HostProfile& GetProfile();

    /// Run a job of @p cycles in @p process, which has no other, and then call @p done.
    void Run(uint32_t process, double cycles, std::function<void()> done);

    /// Fix the random streams, from @p stream on. @return how many were used
    int64_t AssignStreams(int64_t stream);

  protected:
    void DoDispose() override;

  private:
    /// Work that a process waits for.
    struct Job
    {
        uint32_t process;           ///< Whose.
        double left;                ///< Picoseconds, on a core of its own.
        std::function<void()> done; ///< What follows.
    };

    /// A hardware thread.
    struct Thread
    {
        std::deque<Job> jobs;    ///< The first has the next turn.
        uint32_t owner{0};       ///< The process whose slice it is.
        Picoseconds sliceEnd{0}; ///< When that must give way.
        Picoseconds since{0};    ///< Up to when the running job's progress is counted.
        Picoseconds pollEnd{0};  ///< Until when the owner, whose job has ended, keeps the thread.
        bool running{false};     ///< Whether the first job is making progress.
        double slowdown{1};      ///< In force since then.
        EventId event;           ///< The end of the job or the slice.
    };

    /// @return the picoseconds that @p cycles take this time
    double DrawLength(double cycles);

    /// Credit the running jobs of @p core with the time that has passed.
    void Account(uint32_t core);

    /// Decide what each thread of @p core runs, how fast, and until when.
    void Plan(uint32_t core);

    /// End the job, the slice or the polling of thread @p index.
    void Expire(uint32_t index);

    std::string m_profileName;               ///< The attribute.
    std::optional<HostProfile> m_profile;    ///< Empty before first use.
    std::vector<Thread> m_threads;           ///< Thread t is on core t modulo the cores.
    Ptr<NormalRandomVariable> m_jitter;      ///< Standard.
    Ptr<ExponentialRandomVariable> m_random; ///< Of mean 1.
};

} // namespace ns3::innet

#endif // HOST_CPU_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_BATCH_SERVER_H
#define INNET_BATCH_SERVER_H

#include "ns3/event-id.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <vector>

namespace ns3::innet
{

/// When a BatchServer starts a batch, and how much may wait.
struct BatchLimits
{
    uint32_t batch = 1;         ///< requests that start a batch, and the most in one
    Picoseconds flushAfter = 0; ///< a request that has waited so long starts a part-filled batch
    uint32_t queue = 65536;     ///< waiting requests; one more is dropped
};

/**
 * A bounded queue in front of a device that serves one batch at a time.
 *
 * @code
 * BatchServer<State> server({64, 100 * MICROSECOND, 4096},
 *     [&](auto& batch) { Compute(batch); return gpu.KernelTime(KernelFor(batch.size())); },
 *     [&](auto& batch, Picoseconds) { Reply(batch); });
 * server.Submit(state);
 * @endcode
 *
 * @tparam Request any movable value; it may have room for the answer
 */
template <typename Request>
class BatchServer
{
  public:
    /// A request in the queue or in service.
    struct Entry
    {
        Request request;     ///< as submitted
        Picoseconds arrived; ///< when
    };

    using Batch = std::vector<Entry>; ///< In order of arrival.

    /// Does a batch's work as it starts, and returns how long the device takes over it.
    using Serve = std::function<Picoseconds(Batch&)>;

    /// Gets the batch, and when it started, once that time has passed. It may submit more.
    using Answer = std::function<void(Batch&, Picoseconds)>;

    /// Throws InputError unless the queue can hold a batch of at least one.
    BatchServer(const BatchLimits& limits, Serve serve, Answer answer)
        : m_limits(limits),
          m_serve(std::move(serve)),
          m_answer(std::move(answer))
    {
        if (limits.batch == 0 || limits.queue < limits.batch)
        {
            throw InputError("a queue of " + std::to_string(limits.queue) +
                             " requests cannot fill a batch of " + std::to_string(limits.batch));
        }
    }

    BatchServer(const BatchServer&) = delete;
    BatchServer& operator=(const BatchServer&) = delete;

    /// Abandons what is waiting or in service.
    ~BatchServer()
    {
        m_timer.Cancel();
        m_completion.Cancel();
    }

    /// @return false if the queue was full, and the request dropped
    bool Submit(Request request)
    {
        if (m_queue.size() >= m_limits.queue)
        {
            ++m_drops;
            return false;
        }
        m_queue.push_back({std::move(request), NowPicoseconds()});
        m_longestQueue = std::max(m_longestQueue, m_queue.size());
        Advance();
        return true;
    }

    /// Lets all that waits now go as soon as the device is free, without filling its batch.
    void Flush()
    {
        m_flushed = m_queue.size();
        Advance();
    }

    /// @return the requests dropped
    uint64_t GetDrops() const
    {
        return m_drops;
    }

    /// @return the batches started
    uint64_t GetBatches() const
    {
        return m_batches;
    }

    /// @return the most requests that have waited at once
    size_t GetLongestQueue() const
    {
        return m_longestQueue;
    }

    /// @return the service time of all batches started
    Picoseconds GetBusyTime() const
    {
        return m_busyTime;
    }

  private:
    /// Starts a batch if one is due, or else sees that the flush timer is running.
    void Advance()
    {
        if (m_busy || m_queue.empty())
        {
            return;
        }
        const Picoseconds wait = m_queue.front().arrived + m_limits.flushAfter - NowPicoseconds();
        if (m_queue.size() >= m_limits.batch || m_flushed > 0 || wait <= 0)
        {
            Start();
        }
        else if (m_timer.IsExpired())
        {
            m_timer = Simulator::Schedule(FromPicoseconds(wait), &BatchServer::Start, this);
        }
    }

    /// Takes a batch from the queue.
    void Start()
    {
        Simulator::Remove(m_timer);
        const size_t size = std::min<size_t>(m_queue.size(), m_limits.batch);
        m_batch.clear();
        for (size_t i = 0; i < size; ++i)
        {
            m_batch.push_back(std::move(m_queue.front()));
            m_queue.pop_front();
        }
        m_flushed -= std::min(m_flushed, size);
        m_busy = true;
        m_started = NowPicoseconds();
        const Picoseconds service = m_serve(m_batch);
        if (service > MAX_TIME - m_started)
        {
            throw InputError("the requests take more than 50 days of simulated time to serve");
        }
        ++m_batches;
        m_busyTime += service;
        m_completion = Simulator::Schedule(FromPicoseconds(service), &BatchServer::Finish, this);
    }

    /// Hands the batch back.
    void Finish()
    {
        m_answer(m_batch, m_started);
        m_busy = false;
        Advance();
    }

    /// About half of what 64 bits of picoseconds can count.
    static constexpr Picoseconds MAX_TIME = SECOND * 86400 * 50;

    BatchLimits m_limits;       ///< the settings
    Serve m_serve;              ///< called as a batch starts
    Answer m_answer;            ///< called as it ends
    std::deque<Entry> m_queue;  ///< waiting
    Batch m_batch;              ///< in service
    bool m_busy = false;        ///< whether a batch is in service
    Picoseconds m_started = 0;  ///< when it started
    size_t m_flushed = 0;       ///< requests at the head of the queue that need not wait
    EventId m_timer;            ///< starts a part-filled batch
    EventId m_completion;       ///< ends the batch in service
    uint64_t m_drops = 0;       ///< requests that found the queue full
    uint64_t m_batches = 0;     ///< started
    size_t m_longestQueue = 0;  ///< so far
    Picoseconds m_busyTime = 0; ///< of the batches started
};

} // namespace ns3::innet

#endif

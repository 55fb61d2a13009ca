// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FLOW_CONTROLLER_H
#define INNET_FLOW_CONTROLLER_H

#include "controller-device.h"
#include "flow-scheduler.h"

#include "ns3/application.h"
#include "ns3/batch-server.h"
#include "ns3/traced-callback.h"

#include <memory>

namespace ns3::innet
{

/// A flow that wants a path.
struct FlowRequest
{
    uint64_t id = 0;           ///< the caller's name for it
    FlowDemand flow{};         ///< its ends and its demand
    uint32_t hash = 0;         ///< of its identity, for ECMP
    int32_t current = NO_PATH; ///< the path that it holds now, which it keeps if no other fits
};

/// The controller's reply.
struct FlowAnswer
{
    FlowRequest request;  ///< what was asked
    int32_t path;         ///< see FlowLinks; NO_PATH if none has the room
    uint32_t position;    ///< in its batch, from 0
    Picoseconds arrived;  ///< when the request joined the queue
    Picoseconds started;  ///< when its batch started
    Picoseconds answered; ///< now
};

/// What a controller has done so far.
struct ControllerCounters
{
    uint64_t placed = 0;       ///< requests answered with a path
    uint64_t rejected = 0;     ///< requests answered with none
    uint64_t dropped = 0;      ///< requests that found the queue full
    uint64_t wrongPaths = 0;   ///< checked paths that differed from the plain reference
    uint64_t batches = 0;      ///< started
    uint64_t longestQueue = 0; ///< requests
    Picoseconds busyTime = 0;  ///< of the device
};

/**
 * An SDN controller's flow scheduling: requests queue, are batched, are really scheduled, and are
 * answered when the device would have finished.
 *
 * @code
 * auto controller = CreateObject<FlowController>();
 * controller->Configure(scheduler, ControllerDevice(LoadProfile("gt640", GpuDevice::KIND)));
 * controller->TraceConnectWithoutContext("Answer", MakeCallback(&OnAnswer));
 * node->AddApplication(controller);
 * controller->Request({0, flow});
 * @endcode
 */
class FlowController : public Application
{
  public:
    /// The most requests that may wait.
    static constexpr uint32_t MAX_QUEUE = 1 << 24;

    /// The signature of the trace source Answer.
    using AnswerTracedCallback = void (*)(const FlowAnswer& answer);

    /// The signature of the trace source Drop.
    using DropTracedCallback = void (*)(const FlowRequest& request);

    /// @return the type, with attributes Batch, BatchWait, QueueLimit and CheckEvery
    static TypeId GetTypeId();

    FlowController();
    ~FlowController() override;

    /// Gives it a network and a device. Set the attributes first; call this before all below.
    void Configure(FlowScheduler scheduler, const ControllerDevice& device);

    /// Says that all requests are on the device before the run, as in the paper's experiments.
    void SetPreloaded(bool preloaded);

    /// Queues a request. @return false if it was dropped
    bool Request(const FlowRequest& request);

    /// Lets the waiting requests go without a full batch.
    void Flush();

    /// Returns the capacity of a flow that has ended. The next batch pays for the update.
    void Release(const FlowDemand& flow, int32_t path);

    /// Charges the next batch for @p links capacities that were changed through GetScheduler().
    void ChargeUpdates(uint64_t links);

    FlowScheduler& GetScheduler();          ///< @return the links' state
    uint32_t GetBatch() const;              ///< @return the batch size in effect: 1 on a CPU
    ControllerCounters GetCounters() const; ///< @return what it has done so far

  protected:
    void DoDispose() override;

  private:
    /// A request and, once its batch has started, its path.
    struct Job
    {
        FlowRequest request; ///< as submitted
        int32_t path;        ///< the answer
    };

    using Server = BatchServer<Job>; ///< The queue.

    /// Schedules a batch. @return the device's time for it
    Picoseconds Serve(Server::Batch& batch);

    /// Schedules one flow, and adds its search to the batch's work. @return its path
    int32_t Schedule(const FlowRequest& request);

    /// Reports a finished batch.
    void Answer(const Server::Batch& batch, Picoseconds started);

    uint32_t m_batch = 1;      ///< attribute
    Time m_batchWait;          ///< attribute
    uint32_t m_queueLimit = 1; ///< attribute
    uint32_t m_checkEvery = 0; ///< attribute

    std::unique_ptr<FlowScheduler> m_scheduler;  ///< chooses paths
    std::unique_ptr<ControllerDevice> m_device;  ///< prices the work
    std::unique_ptr<Server> m_server;            ///< queues and batches
    SchedulingWork m_work;                       ///< of the next batch
    uint64_t m_scheduled = 0;                    ///< flows, for CheckEvery
    ControllerCounters m_counters;               ///< those that the server does not keep
    TracedCallback<const FlowAnswer&> m_answers; ///< trace source
    TracedCallback<const FlowRequest&> m_drops;  ///< trace source
};

} // namespace ns3::innet

#endif

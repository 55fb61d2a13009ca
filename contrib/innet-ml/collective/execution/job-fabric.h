// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_FABRIC_H
#define JOB_FABRIC_H

#include "ns3/collective-kind.h"
#include "ns3/innet-quantity.h"

#include <cstdint>
#include <vector>

namespace ns3::innet
{

class JobRunner;

/// A node of a rank's graph that is under way.
struct JobStep
{
    JobRunner* runner; ///< Is told when it ends.
    uint32_t rank;     ///< In the job.
    uint32_t node;     ///< In the rank's graph.
};

/// GPUs that do operations together.
struct JobGroup
{
    uint32_t job;               ///< Whose it is.
    std::vector<uint32_t> gpus; ///< Of the cluster.
    bool allReduces;            ///< Whether it ever does, and so may need memory in switches.
};

/// A rank's part in a collective or a transfer.
struct JobOperation
{
    uint32_t group;      ///< From JobFabric::AddGroup.
    uint32_t iteration;  ///< With the sequence, it tells the operations of a group apart.
    uint32_t sequence;   ///< In the iteration.
    CollectiveKind kind; ///< A SEND goes from the first of its group to the second.
    uint64_t bytes;      ///< The full buffer.
};

/// What jobs run on: a clock, and a way to communicate.
class JobFabric
{
  public:
    virtual ~JobFabric() = default;

    /// Declares a group, before any job starts. @return Its number.
    virtual uint32_t AddGroup(const JobGroup& group) = 0;

    /// Ends @p step at @p time.
    virtual void EndAt(Picoseconds time, const JobStep& step) = 0;

    /// Lets @p gpu take part in @p operation, and ends @p step when its part is done.
    virtual void Join(const JobOperation& operation, uint32_t gpu, const JobStep& step) = 0;
};

} // namespace ns3::innet

#endif // JOB_FABRIC_H

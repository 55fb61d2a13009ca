// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_ALGORITHM_H
#define ALLREDUCE_ALGORITHM_H

#include "allreduce-options.h"

#include "ns3/allreduce-checker.h"
#include "ns3/allreduce-worker.h"
#include "ns3/net-network.h"
#include "ns3/pisa-entries.h"
#include "ns3/pisa-program.h"
#include "ns3/switchml-tree.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ns3::innet
{

namespace pisa
{
struct Target;
}

/// All that is settled before switches and workers are made.
struct AllReducePlan
{
    const Network* network = nullptr;       ///< Where the jobs run.
    const pisa::Target* target = nullptr;   ///< What its switches are.
    AllReduceOptions options;               ///< What the user asked for.
    AllReduceSettings settings;             ///< Of every job.
    std::vector<std::vector<NodeId>> hosts; ///< By job and rank.
    std::vector<AggregationTree> trees;     ///< By job: shortest paths to a central switch.
    uint32_t switchAddress = 0;             ///< The IPv4 address that every switch answers to.
};

/// What an algorithm asks of the network. The default window and timeout follow from it.
struct AllReduceTraits
{
    uint32_t headerBytes = 10;     ///< Between the transport's headers and the values.
    double packetsPerChunk = 1;    ///< That the busiest worker sends, for each chunk of the vector.
    uint32_t crossings = 1;        ///< Of the network, from one worker to another, in a round trip.
    uint32_t passes = 1;           ///< Through a switch, of a packet with a result.
    uint32_t windowsInQueue = 1;   ///< Times `slots`: the packets that an answer can wait behind.
    uint32_t windowsInJob = 1;     ///< Times `slots`: the chunks that the job has under way.
    uint32_t burstPackets = 0;     ///< That a round trip waits behind, even where links have room.
    uint32_t mostSlots = 1U << 14; ///< That its header can number, over all jobs.
    bool allToAll = false;         ///< Whether each worker sends to every other alike.
    FloatTolerance tolerance;      ///< The error of its float sums.
};

/**
 * A way to do AllReduce. One that is registered gets every flag, topology, fault, workload and
 * check. A protocol between hosts needs only CreateWorker; one in the switches gives a program too.
 */
class AllReduceAlgorithm
{
  public:
    virtual ~AllReduceAlgorithm() = default;

    /// @return Its needs; by default, those of a protocol built on PeerWorker.
    virtual AllReduceTraits GetTraits(const AllReducePlan& plan) const;

    /// @return The program of every switch; by default, plain forwarding.
    virtual pisa::Program MakeProgram(const AllReducePlan& plan) const;

    /// @return The entries of one switch.
    virtual pisa::Entries MakeEntries(const AllReducePlan& plan,
                                      const pisa::Program& program,
                                      NodeId node) const;

    /// @return A worker for a job, once the switches are installed. @p plan outlives it.
    virtual Ptr<AllReduceWorker> CreateWorker(const AllReducePlan& plan, uint32_t job) const = 0;
};

/// Makes a name that --algorithm takes. Call it before the flags are declared.
void RegisterAllReduceAlgorithm(const std::string& name,
                                std::shared_ptr<const AllReduceAlgorithm> algorithm);

/// @return The algorithm of that name. Throws InputError if there is none.
const AllReduceAlgorithm& FindAllReduceAlgorithm(const std::string& name);

/// @return The names: "switchml", "ring", "ps", and those registered since.
std::vector<std::string> ListAllReduceAlgorithms();

} // namespace ns3::innet

#endif // ALLREDUCE_ALGORITHM_H

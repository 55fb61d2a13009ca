// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_ALGORITHM_H
#define ALLREDUCE_ALGORITHM_H

#include "allreduce-options.h"

#include "ns3/allreduce-checker.h"
#include "ns3/allreduce-peer-worker.h"
#include "ns3/allreduce-tree.h"
#include "ns3/net-network.h"
#include "ns3/pisa-entries.h"
#include "ns3/pisa-program.h"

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
    std::vector<std::string> notices;       ///< What the user should hear about the options.
};

/// What an algorithm asks of the network. The default window and timeout follow from it.
struct AllReduceTraits
{
    uint32_t headerBytes = PEER_HEADER_BYTES; ///< After the transport's headers.
    double packetsPerChunk = 1;               ///< That the busiest worker sends for each chunk.
    uint32_t crossings = 1;                   ///< Of the network, between workers, in a round trip.
    uint32_t passes = 1;                      ///< Through a switch, of a packet with a result.
    uint32_t windowsInQueue = 1;     ///< Times `slots`: the packets that an answer waits behind.
    uint32_t windowsInJob = 1;       ///< Times `slots`: the chunks that the job has under way.
    uint32_t burstPackets = 0;       ///< That a round trip waits behind, even on idle links.
    uint32_t mostSlots = UINT32_MAX; ///< That its header can number, over all jobs.
    bool allToAll = false;           ///< Whether each worker sends to every other alike.
    bool fixedProgram = false;       ///< Whether its program is the same for any `slots`.
    FloatTolerance tolerance;        ///< The error of its float sums.
};

/**
 * A way to do AllReduce. One that is registered gets every flag, topology, fault, workload and
 * check. A protocol between hosts needs only CreateWorker; one in the switches gives a program too.
 */
class AllReduceAlgorithm
{
  public:
    virtual ~AllReduceAlgorithm() = default;

    /// Declares flags of its own, bound to what it keeps in @p own, which is empty at first.
    virtual void AddFlags(Flags& /* flags */, std::any& /* own */) const
    {
    }

    /**
     * Checks its own flags, whether or not it is the plan's algorithm; it may throw InputError.
     * @return A notice for each flag that has no effect.
     */
    virtual std::vector<std::string> Review(const AllReducePlan& /* plan */) const
    {
        return {};
    }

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
                                std::shared_ptr<const AllReduceAlgorithm> algorithm,
                                bool asDefault = false);

/// @return The algorithm of that name. Throws InputError if there is none.
const AllReduceAlgorithm& FindAllReduceAlgorithm(const std::string& name);

/// @return The names of "ring", "ps" and those registered, with the default first.
std::vector<std::string> ListAllReduceAlgorithms();

} // namespace ns3::innet

#endif // ALLREDUCE_ALGORITHM_H

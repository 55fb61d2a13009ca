// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_TRAINS_H
#define JOB_TRAINS_H

#include "job-letter.h"

#include <unordered_map>

namespace ns3::innet
{

/**
 * Carries chunks between NICs as a few trains of packets each, for a fabric that is congested. A
 * NIC serves its queue pairs in turn, and a switch's port sends trains in the order of their
 * coming. So all that crosses a full link waits in its queue, credits too, and the link serves
 * operations by what they have in flight. Queues have no limit, and pause or mark nothing.
 */
class TrainCarrier : public CollectiveCarrier
{
  public:
    /// @param links Their onMessage is called. Both must outlive this.
    TrainCarrier(const GpuCluster& cluster, FastCarrier& links);

    /// @param message It names its NICs, and has been copied to the first.
    void Send(CollectiveMessage message, std::function<void()> onSent) override;

    /// @return How many trains an operation sends, credits included.
    static double Count(const ChunkProgram& program, const ChunkSizes& sizes);

  private:
    struct Pair;

    /// One direction of a link.
    struct Port
    {
        double bytePicoseconds = 0; ///< What a byte takes.
        Picoseconds free = 0;       ///< When it has sent all that has come so far.
        bool busy = false;          ///< Of a NIC: whether Pull is due.
        double served = 0;          ///< Likewise: the bytes that each waiting pair has had.
        std::multimap<double, Pair*> waiting{}; ///< Likewise, by that count after their next train.
    };

    /// One direction of a queue pair.
    struct Pair
    {
        std::vector<Port*> ports;        ///< Its way, from the NIC's own.
        Picoseconds hop = 0;             ///< Its latency, shared out evenly among those.
        std::deque<NicLetter> letters{}; ///< That have not arrived.
        std::size_t sent = 0;            ///< Of those, how many have left the NIC.
        uint32_t trains = 0;             ///< Of the next, how many have yet to.
        double train = 0;                ///< The bytes of each on the wire.
    };

    /// Packets right behind each other.
    struct Train
    {
        Pair* pair;       ///< Whose they are.
        double bytes;     ///< On the wire.
        Picoseconds tail; ///< When the last reaches the port that the first has reached.
        uint32_t hop;     ///< That port's index.
        bool last;        ///< Of their message.
    };

    void Wait(Pair& pair);     ///< Has its next train wait for the NIC.
    void Pull(Port& nic);      ///< Sends the train whose turn it is.
    void Forward(Train train); ///< Its first packet is at a port.
    void Deliver(Pair& pair);  ///< Its first letter has arrived.

    const GpuCluster& m_cluster;                    ///< Where.
    FastCarrier& m_links;                           ///< Of the cluster.
    std::unordered_map<DirectedLink, Port> m_ports; ///< Those in use.
    std::map<QueuePairKey, Pair> m_pairs;           ///< By both NICs and the channel.
};

} // namespace ns3::innet

#endif // JOB_TRAINS_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_FAST_FABRIC_H
#define JOB_FAST_FABRIC_H

#include "job-congestion.h"
#include "job-fabric.h"

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>

namespace ns3::innet
{

/// How congestion departs from the ideal sharing of links.
struct CongestionCost
{
    double efficiency = 1;         ///< The share of its rate that a congested link carries.
    std::vector<double> weights{}; ///< By job, if any: what one of its connections counts for.
    bool bursts = false; ///< Whether operations send at their links' full rate, which is the worst.
};

/**
 * Runs whole operations, on a clock of its own. Each starts when the last of its ranks has joined,
 * and ends as soon as it would alone, or later if it has to share a full link. It ends for all at
 * once, but for a send's slots: a sender fills them while it waits for its receiver, and goes on
 * when its last slices are in them.
 */
class FastFabric : public JobFabric, private FluidLinks::Listener
{
  public:
    /// Takes a group's number, a kind and a size. What it returns must outlive the fabric.
    using Footprints = std::function<const OperationFootprint&(uint32_t, CollectiveKind, uint64_t)>;

    /// Hears of a group, as AddGroup does, and gives the number for Footprints.
    using Groups = std::function<uint32_t(const JobGroup&)>;

    /// An operation that met congestion.
    struct Record
    {
        uint32_t group;                      ///< From AddGroup.
        CollectiveKind kind;                 ///< What it did.
        uint64_t bytes;                      ///< The full buffer.
        const OperationFootprint* footprint; ///< Its own.
        Picoseconds start;                   ///< When its last rank joined.
        Picoseconds end;                     ///< Later.
    };

    /**
     * With no arguments, communication takes no time.
     * @param rates The bytes a second of each link.
     */
    explicit FastFabric(const std::vector<double>& rates = {},
                        Groups groups = {},
                        Footprints footprints = {},
                        CongestionCost congestion = {});
    FastFabric(const FastFabric&) = delete;
    FastFabric& operator=(const FastFabric&) = delete;

    uint32_t AddGroup(const JobGroup& group) override;
    void EndAt(Picoseconds time, const JobStep& step) override;
    void Join(const JobOperation& operation, uint32_t gpu, const JobStep& step) override;

    /// Runs until nothing is under way. @p onProgress is called now and then.
    void Run(const std::function<void()>& onProgress = {});

    const JobGroup& GetGroup(uint32_t group) const;  ///< @return As AddGroup was told.
    const std::vector<Record>& GetCongested() const; ///< @return Those that ended first.
    DirectedLink FindWorstLink() const;              ///< @return It was congested for longest.
    double GetCost() const;                          ///< @return That of all footprints so far.
    double GetSteps() const;                         ///< @return Likewise.
    double GetTrains() const;                        ///< @return Likewise.

    /// In a broadcast or a reduce, the first ranks can go on while the chain drains.
    /// @return The most time that this could save a group of @p job.
    Picoseconds GetChainSlack(uint32_t job) const;

  private:
    /// A group, as AddGroup was told.
    struct Group
    {
        JobGroup given;        ///< Its job and ranks.
        uint32_t number;       ///< For m_footprints.
        Picoseconds slack = 0; ///< See GetChainSlack.
    };

    /// An operation that some rank has joined. Its place in m_meetings is used again.
    struct Meeting
    {
        std::vector<JobStep> steps;          ///< Of those ranks.
        Record record{};                     ///< Once all have.
        std::size_t strands = 0;             ///< That have not ended.
        Picoseconds latency = 0;             ///< What is to follow them.
        std::optional<std::size_t> sender{}; ///< In steps, until it goes on ahead of the receiver.
        Picoseconds senderJoined = 0;        ///< When it did.
        double rest = 0;                     ///< The bytes that are then still on their way.
    };

    void Start(uint32_t id, const JobOperation& operation);
    const OperationFootprint& Weigh(const OperationFootprint& footprint, uint32_t job);
    void Notify(uint32_t id) override;
    void EndMeeting(uint32_t id);

    Groups m_addGroup;                                    ///< May be empty.
    Footprints m_footprints;                              ///< Likewise.
    Picoseconds m_now = 0;                                ///< The clock.
    std::vector<Group> m_groups;                          ///< By number.
    std::map<Picoseconds, std::vector<JobStep>> m_steps;  ///< By when they end; many do at once.
    std::vector<Meeting> m_meetings;                      ///< By id.
    std::vector<uint32_t> m_free;                         ///< Ids that are not in use.
    std::unordered_map<uint64_t, uint32_t> m_open;        ///< Group and sequence to id, until full.
    std::vector<uint32_t> m_ended;                        ///< Ids whose ranks are to go on now.
    std::vector<std::pair<JobStep, Picoseconds>> m_ahead; ///< Likewise senders, with their starts.
    FluidLinks m_links;                                   ///< Carry the strands.
    CongestionWatch m_watch;                              ///< Over those.
    std::vector<Record> m_congested;                      ///< Up to a bound.
    double m_cost = 0;                                    ///< Of all operations.
    double m_chunkSteps = 0;                              ///< Likewise.
    double m_trains = 0;                                  ///< Likewise.
    bool m_bursts;                                        ///< See CongestionCost.
    std::vector<double> m_weights;                        ///< See CongestionCost.
    std::map<const OperationFootprint*, OperationFootprint> m_weighted; ///< Copies, with those.
};

} // namespace ns3::innet

#endif // JOB_FAST_FABRIC_H

// SPDX-License-Identifier: GPL-2.0-only

// Which fields p4c is likely to put in one container, and so which tables cannot share a stage.
// backends/tofino/bf-p4c/phv: slicing/phv_slicing_dfs_iterator.cpp and allocate_phv.cpp.

#include "pisa-rewrite.h"
#include "pisa-units.h"

#include "ns3/innet-integer.h"
#include "ns3/pisa-architecture.h"

#include <algorithm>
#include <map>
#include <utility>

namespace ns3::innet::pisa
{
namespace
{

constexpr std::array<uint32_t, 3> CONTAINER_SIZES = {8, 16, 32};

/// Some bits of a field that no statement tells apart, or a header's validity.
struct Piece
{
    Touch bits;        ///< which
    bool used = false; ///< whether a stage reads or writes them
};

using Container = std::vector<Touch>; ///< What one holds.

/// @return @p container, cut wherever a piece ends with a byte
std::vector<Container>
GroupByByte(const Container& container)
{
    std::vector<Container> groups;
    uint32_t bits = 0;
    for (const Touch& piece : container)
    {
        (bits % 8 == 0 ? groups.emplace_back() : groups.back()).push_back(piece);
        bits += piece.high - piece.low;
    }
    return groups;
}

class NeighbourFinder
{
  public:
    NeighbourFinder(const Program& program, const Side& side, std::vector<Unit>& units)
        : m_program(program),
          m_side(side),
          m_units(units),
          m_alone(program.fields.size())
    {
        for (Id id = 0; id < units.size(); ++id)
        {
            for (size_t i = 0; units[id].inEgress == side.isEgress && i < units[id].touches.size();
                 ++i)
            {
                Note(id, units[id].touches[i]);
            }
        }
        FindSolitary();
    }

    void Run()
    {
        for (const Id header : m_side.emitted)
        {
            std::vector<Piece> run;
            const std::vector<Id>& fields = m_program.headers[header].fields;
            for (auto field = fields.rbegin(); field != fields.rend(); ++field)
            {
                if (m_alone[*field] && m_program.fields[*field].type.width % 8 == 0)
                {
                    CutHeader(std::exchange(run, {}));
                }
                else if (IsOnWire(m_program, *field))
                {
                    AddPieces(*field, run);
                }
            }
            CutHeader(run);
        }
        PackValidity();
        PackMetadata();
    }

  private:
    void Note(Id unit, const Touch& touch)
    {
        if (touch.use == Touch::WRITE)
        {
            m_writes[{touch.header, touch.field}].emplace_back(unit, touch);
        }
        if (touch.field != NONE && touch.use != Touch::IMPLIED)
        {
            const uint32_t width = m_program.fields[touch.field].type.width;
            m_cuts[touch.field].insert({0, touch.low, std::min(touch.high, width), width});
        }
    }

    void FindSolitary()
    {
        ForEachReachable(m_program, ControlOf(m_program, m_side), [&](const Statement& statement) {
            const Op op = statement.args.empty() ? Op::CONSTANT : Unwrap(statement.args[0]).op;
            if (statement.kind == StatementKind::ASSIGN &&
                ((op >= Op::ADD && op <= Op::MAXIMUM) || op == Op::SHIFT_LEFT ||
                 op == Op::SHIFT_RIGHT))
            {
                m_alone[Unwrap(statement.targets[0]).id] = true;
            }
        });
        for (const auto& [field, pragma] : FindPragmas(m_program, m_side, "pa_solitary"))
        {
            m_alone[field] = true;
        }
        for (Id field = 0; field < m_alone.size(); ++field)
        {
            // On Tofino 1 it is the container that tells whether a port or a group was chosen.
            m_alone[field] = m_alone[field] ||
                             FindAnnotation(m_program.fields[field].annotations,
                                            "solitary_in_ingress") != nullptr ||
                             (m_side.kept[field] && ValidityOf(m_program, field) != NONE);
        }
    }

    void AddPieces(Id field, std::vector<Piece>& out) const
    {
        const Field& own = m_program.fields[field];
        const auto found = m_cuts.find(field);
        const bool used = found != m_cuts.end();
        const std::set<uint32_t> cuts = used ? found->second : std::set{0U, own.type.width};
        for (auto low = cuts.begin(); std::next(low) != cuts.end(); ++low)
        {
            out.push_back({{field, own.header, Touch::WRITE, *low, *std::next(low)}, used});
        }
    }

    /// @return the size of the container that takes the lowest bits of @p run
    static uint32_t ChooseSize(const std::vector<Piece>& run, size_t first)
    {
        std::set<uint32_t> ends;
        uint32_t bits = 0;
        uint32_t change = NONE; // where used bits give way to unused ones, or the other way round
        for (size_t i = first; i < run.size() && bits < CONTAINER_SIZES.back(); ++i)
        {
            change = run[i].used != run[first].used ? std::min(change, bits) : change;
            ends.insert(bits += run[i].bits.high - run[i].bits.low);
        }
        const auto rank = [&](uint32_t size) {
            return std::tuple(size <= std::max(bits, 8U), ends.count(size), size == change, size);
        };
        return *std::max_element(CONTAINER_SIZES.begin(),
                                 CONTAINER_SIZES.end(),
                                 [&](auto a, auto b) { return rank(a) < rank(b); });
    }

    /// @param run Fields that follow each other on the wire, the last first.
    void CutHeader(std::vector<Piece> run)
    {
        for (size_t first = 0; first < run.size();)
        {
            Container container;
            for (uint32_t room = ChooseSize(run, first); room > 0 && first < run.size();)
            {
                Touch& bits = run[first].bits;
                const uint32_t taken = std::min(room, bits.high - bits.low);
                container.push_back(bits);
                container.back().high = bits.low += taken;
                room -= taken;
                first += bits.low == bits.high ? 1 : 0;
            }
            // At its second try p4c parts a container, unless one of its bytes has a conflict
            // anyway.
            bool stays = false;
            for (const Container& byte : GroupByByte(container))
            {
                const bool shared = byte.front().field != byte.back().field;
                stays = (Separate(byte, &Unit::conflicts) && shared) || stays;
            }
            Separate(container, stays ? &Unit::conflicts : &Unit::likelyConflicts);
        }
    }

    /// On Tofino 2 an intrinsic field has a validity bit too, and p4c never parts those.
    void PackValidity()
    {
        Container all;
        Container intrinsic;
        for (const auto& [place, writes] : m_writes)
        {
            const auto [header, field] = place;
            if (field == NONE)
            {
                all.push_back({field, header});
            }
            else if (m_program.architecture == Architecture::T2NA && m_side.kept[field] &&
                     header < CountIntrinsicHeaders(m_program.architecture))
            {
                intrinsic.push_back(all.emplace_back(Touch{field, header}));
            }
        }
        Separate(intrinsic, &Unit::conflicts);
        Separate(all, &Unit::firmConflicts);
    }

    /// The largest pieces go first, each where it leaves the least room.
    void PackMetadata()
    {
        std::vector<Piece> pieces;
        for (const auto& [field, cuts] : m_cuts)
        {
            if (!IsOnWire(m_program, field) && !m_alone[field] &&
                m_program.headers[m_program.fields[field].header].name != "validity")
            {
                AddPieces(field, pieces);
            }
        }
        const auto width = [](const Piece& piece) {
            return (piece.bits.high - piece.bits.low - 1) % CONTAINER_SIZES.back() + 1;
        };
        std::stable_sort(pieces.begin(), pieces.end(), [&](const Piece& a, const Piece& b) {
            return width(a) > width(b);
        });
        std::vector<Container> containers;
        std::multimap<uint32_t, size_t> rooms;
        for (const Piece& piece : pieces)
        {
            auto room = rooms.lower_bound(width(piece));
            if (room == rooms.end())
            {
                room = rooms.emplace(std::max(8U, 1U << CeilLog2(width(piece))), containers.size());
                containers.emplace_back();
            }
            containers[room->second].push_back(piece.bits);
            rooms.emplace(room->first - width(piece), room->second);
            rooms.erase(room);
        }
        for (const Container& container : containers)
        {
            Separate(container, &Unit::likelyConflicts);
        }
    }

    /// @return whether a packet that runs unit @p id surely leaves the control before @p later
    bool LeavesBefore(Id id, Id later) const
    {
        const Unit& unit = m_units[id];
        const Id table = m_units[later].table;
        if (m_program.architecture != Architecture::TNA ||
            (table != NONE &&
             FindAnnotation(m_program.tables[table].annotations, "run_before_exit") != nullptr))
        {
            return false;
        }
        for (; id < later && m_units[id].parent == unit.parent && m_units[id].branch == unit.branch;
             id = m_units[id].end)
        {
            if (m_units[id].exits && m_units[id].table == NONE)
            {
                return true;
            }
        }
        return false;
    }

    /// A container has one ALU, so two tables of a stage cannot both write it.
    /// @return Whether any two do.
    bool Separate(const Container& container, std::vector<Id> Unit::*conflicts)
    {
        std::set<Id> writers;
        for (size_t i = 0; container.size() > 1 && i < container.size(); ++i)
        {
            for (const auto& [unit, touch] : m_writes[{container[i].header, container[i].field}])
            {
                if (touch.Overlaps(container[i]))
                {
                    writers.insert(unit);
                }
            }
        }
        bool found = false;
        for (const Id a : writers)
        {
            for (const Id b : writers)
            {
                // Tables that ask for one stage are kept apart from the start.
                const bool kept = conflicts != &Unit::conflicts && m_units[a].firstStage != NONE &&
                                  m_units[a].firstStage == m_units[b].firstStage;
                if (a != b && !kept && !AreExclusive(m_units, a, b) &&
                    !LeavesBefore(std::min(a, b), std::max(a, b)) &&
                    !AreIndependent(m_program, m_units[a], m_units[b]))
                {
                    (m_units[a].*conflicts).push_back(b);
                    found = true;
                }
            }
        }
        return found;
    }

    const Program& m_program;                ///< has the fields
    const Side& m_side;                      ///< the one in hand
    std::vector<Unit>& m_units;              ///< take the result
    std::vector<bool> m_alone;               ///< by field: whether it has its containers to itself
    std::map<Id, std::set<uint32_t>> m_cuts; ///< by field that is used: where its slices end
    /// By header and field: the units that write it.
    std::map<std::pair<Id, Id>, std::vector<std::pair<Id, Touch>>> m_writes;
};

} // namespace

void
FindNeighbours(const Program& program, const Side& side, std::vector<Unit>& units)
{
    NeighbourFinder(program, side, units).Run();
}

} // namespace ns3::innet::pisa

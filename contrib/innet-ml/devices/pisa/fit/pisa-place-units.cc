// SPDX-License-Identifier: GPL-2.0-only

// Looks for a placement within the target's stages, and says why there is none.

#include "pisa-fit-passes.h"
#include "pisa-placement.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// A table is spread over at most this many stages when the target does not say how many it has.
constexpr uint64_t MOST_PIECES = 64;

/// How often p4c goes back before it turns to the header vector; mau/table_placement.cpp.
constexpr uint32_t MOST_RETRIES = 12;

/// No other order wins back more stages than this.
constexpr size_t MOST_REGAINED = 3;

/// p4c keeps its first packing of fields unless that takes more stages than this beyond the longest
/// chain of dependencies; mau/table_summary.cpp.
constexpr size_t MOST_WASTED = 3;

/// Refuses a unit that an empty chip cannot hold, and lets it take nothing, to go on.
void
RefuseOversized(std::vector<Unit>& units, Id id, Fit& fit)
{
    const Target& target = fit.target;
    Unit& unit = units[id];
    const StageRoom empty(target);
    const Candidate whole{id, NONE, unit.shape ? unit.shape->entries : 0};
    Candidate part = whole;
    const Resource ofAny = Shrink(units, part, empty, target);
    if (ofAny == RESOURCE_COUNT &&
        whole.entries <= part.entries * std::min<uint64_t>(target.stages, MOST_PIECES))
    {
        return;
    }
    // What runs out first as the table grows is what it lacks.
    part.entries = ofAny == RESOURCE_COUNT ? part.entries + 1 : std::min<uint64_t>(part.entries, 1);
    Resource shortage = empty.FindShortage(DemandOf(units, part, target));
    shortage = shortage == RESOURCE_COUNT ? ofAny : shortage;
    const auto reported = [&](const Violation& violation) {
        return violation.limit == "stateful_alu.blocks" && !unit.ties.empty() &&
               StartsWith(violation.message, unit.ties[0].name + " ");
    };
    if (std::none_of(fit.violations.begin(), fit.violations.end(), reported))
    {
        const uint64_t need = empty.GetUseWith(DemandOf(units, whole, target))[shortage];
        Refuse(fit,
               Concat("stage.", ToString(shortage)).c_str(),
               unit.source,
               Concat(unit.label, " needs ", need, " ", ToString(shortage), "; a stage of ") +
                   Concat(target.name, " has ", target.perStage[shortage]) +
                   (CanSpread(unit) ? ", and spreading it over stages does not help" : ""));
    }
    unit.demand = {};
    unit.shape.reset();
    unit.original = id;
}

/// @return a unit that holds back the last stage, and was passed over in an earlier one; or NONE
Id
FindPassedOver(const std::vector<Unit>& units, const Placement& placement, const Urgency& urgency)
{
    const std::vector<Progress>& progress = placement.progress;
    std::vector<bool> critical(units.size());
    for (auto id = static_cast<Id>(units.size()); id-- > 0;)
    {
        if (!critical[id] && progress[id].last + 1 < placement.stages.size())
        {
            continue;
        }
        if (progress[id].offeredIn < progress[id].first && !urgency.IsFavoured(id))
        {
            return id;
        }
        for (const auto [other, gap] : units[id].after)
        {
            critical[other] = critical[other] || progress[other].last + gap == progress[id].first;
        }
    }
    return NONE;
}

Placement
Search(const std::vector<Unit>& units, const Target& target)
{
    Urgency urgency(units);
    Placement best = FillStages(units, urgency, target);
    Placement last = best;
    for (uint32_t retry = 0; retry < MOST_RETRIES && best.stages.size() > target.stages &&
                             best.stages.size() - target.stages <= MOST_REGAINED;
         ++retry)
    {
        const Id passedOver = FindPassedOver(units, last, urgency);
        if (passedOver == NONE)
        {
            break;
        }
        urgency.Favour(passedOver);
        last = FillStages(units, urgency, target);
        if (last.stages.size() < best.stages.size() && last.untied.empty())
        {
            best = last;
        }
    }
    return best;
}

/// @return the stages of the longest chain of dependencies
size_t
CountDepth(const std::vector<Unit>& units)
{
    std::vector<size_t> depths(units.size(), 1);
    for (Id id = 0; id < units.size(); ++id)
    {
        for (const auto [other, gap] : units[id].after)
        {
            depths[id] = std::max(depths[id], depths[other] + gap);
        }
    }
    return units.empty() ? 0 : *std::max_element(depths.begin(), depths.end());
}

/// p4c first packs fields with no regard for tables, and parts them only if that costs too much.
Placement
SearchWithPacking(const std::vector<Unit>& units, const Target& target)
{
    Placement best = Search(units, target);
    std::vector<Unit> packed = units;
    const size_t tolerated = std::min<size_t>(target.stages, CountDepth(units) + MOST_WASTED);
    for (const auto& [more, most] : {std::pair(&Unit::firmConflicts, size_t{target.stages}),
                                     std::pair(&Unit::likelyConflicts, tolerated)})
    {
        bool isCrowded = false;
        for (Unit& unit : packed)
        {
            isCrowded = isCrowded || !(unit.*more).empty();
            unit.conflicts.insert(unit.conflicts.end(), (unit.*more).begin(), (unit.*more).end());
        }
        if (isCrowded && best.stages.size() <= most)
        {
            Placement crowded = Search(packed, target);
            if (crowded.stages.size() <= most && crowded.untied.empty())
            {
                best = std::move(crowded);
            }
        }
    }
    return best;
}

void
NoteStage(FilledStage filled, const Placement& placement, std::vector<Unit>& units, Fit& fit)
{
    const auto number = static_cast<uint32_t>(fit.stages.size());
    StageUse& stage = fit.stages.emplace_back();
    stage.used = filled.used;
    // Conditions come last: they say least about a stage.
    std::sort(filled.placed.begin(), filled.placed.end(), [&](auto a, auto b) {
        return std::pair(units[a.first].isGateway, a) < std::pair(units[b.first].isGateway, b);
    });
    for (const auto& [id, microwatts] : filled.placed)
    {
        Unit& unit = units[id];
        unit.stages.push_back(number);
        unit.microwatts += microwatts;
        const bool spread = placement.progress[id].first != placement.progress[id].last;
        const std::string label =
            unit.label + (spread ? Concat(" (part ", unit.stages.size(), ")") : "");
        std::vector<std::string>& contents =
            (unit.inEgress ? stage.egress : stage.ingress).contents;
        if (std::find(contents.begin(), contents.end(), label) == contents.end())
        {
            contents.push_back(label);
        }
    }
}

/// @return what kept @p id out of the target's last stage; nothing if only the order of branches
/// did
std::string
ExplainLateness(const std::vector<Unit>& units, const Placement& placement, Id id, const Target& on)
{
    const Unit& unit = units[id];
    const Progress& progress = placement.progress[id];
    if (unit.firstStage != NONE && unit.firstStage >= on.stages)
    {
        return Concat("it asks for stage ", unit.firstStage);
    }
    for (const auto [other, gap] : unit.after)
    {
        if (gap > 0 && placement.progress[other].last + 1 == on.stages)
        {
            return Concat("it depends on ", units[other].label, " in stage ", on.stages - 1);
        }
    }
    if (progress.lacked != RESOURCE_COUNT)
    {
        return Concat("the stages before have too few ", ToString(progress.lacked), " left (") +
               Concat(on.perStage[progress.lacked], " each)");
    }
    return progress.first < on.stages ? "the stages hold only a part of its entries" : "";
}

void
CheckLength(const std::vector<Unit>& units, const Placement& placement, Fit& fit)
{
    const Target& target = fit.target;
    Id culprit = NONE;
    std::string reason;
    for (Id id = 0; id < units.size() && reason.empty(); ++id)
    {
        if (placement.progress[id].last >= target.stages)
        {
            reason = ExplainLateness(units, placement, id, target);
            culprit = culprit == NONE || !reason.empty() ? id : culprit;
        }
    }
    if (culprit != NONE)
    {
        Refuse(fit,
               "chip.stages",
               units[culprit].source,
               Concat("the program needs ", fit.stages.size(), " stages and ", target.name) +
                   Concat(" has ", target.stages, ": ", units[culprit].label, " is left over, ") +
                   "because " +
                   (reason.empty() ? "what comes before it must be placed first" : reason));
    }
}

} // namespace

void
PlaceUnits(std::vector<Unit>& units, Fit& fit)
{
    for (Id id = 0; id < units.size(); ++id)
    {
        RefuseOversized(units, id, fit);
    }
    const Placement placement = SearchWithPacking(units, fit.target);
    for (const auto& [user, name] : placement.untied)
    {
        Refuse(fit,
               "rules.one_access",
               units[user].source,
               name + " would have to be in two stages: one path uses it before, and another "
                      "after, something that takes a stage, or its users overfill one");
    }
    for (const FilledStage& stage : placement.stages)
    {
        NoteStage(stage, placement, units, fit);
    }
    CheckLength(units, placement, fit);
}

} // namespace ns3::innet::pisa

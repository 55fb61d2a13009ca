// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit.h"

#include "ns3/innet-document.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// A column of the terminal's table.
struct StageColumn
{
    Resource resource; ///< what it counts
    const char* title; ///< its heading
};

constexpr std::array<StageColumn, 5> STAGE_COLUMNS = {{{TABLES, "tables"},
                                                       {GATEWAYS, "ifs"},
                                                       {STATEFUL_ALUS, "ALUs"},
                                                       {SRAM_BLOCKS, "SRAM"},
                                                       {TCAM_BLOCKS, "TCAM"}}};

/// Many lanes, or many like statements, break a limit in the same way.
constexpr size_t MOST_OF_ONE_LIMIT = 3;

/// Keeps a stage's row to about one line.
constexpr size_t MOST_CONTENT_CHARACTERS = 72;

const char*
DependencyName(Dependency dependency)
{
    static constexpr std::array<const char*, 3> NAMES = {"concurrent", "action", "match"};
    return NAMES.at(static_cast<size_t>(dependency));
}

std::string
FormatViolations(const Fit& fit)
{
    std::string text;
    std::vector<std::string> shown;
    for (const Violation& violation : fit.violations)
    {
        if (static_cast<size_t>(std::count(shown.begin(), shown.end(), violation.limit)) <
            MOST_OF_ONE_LIMIT)
        {
            shown.push_back(violation.limit);
            text += "\n  " + ToString(violation);
        }
    }
    const size_t hidden = fit.violations.size() - shown.size();
    return hidden == 0 ? text : Concat(text, "\n  and ", hidden, " more of these kinds");
}

/// @return "register a, b; if": what a stage holds, each kind named once in a row
std::string
FormatContents(const std::vector<std::string>& contents)
{
    std::string text;
    std::string kind;
    for (size_t i = 0; i < contents.size(); ++i)
    {
        const std::string& item = contents[i];
        const std::string own = item.substr(0, item.find(' ') + 1);
        const std::string next = own == kind && !own.empty() ? ", " + item.substr(own.size())
                                                             : (i == 0 ? "" : "; ") + item;
        if (i > 0 && text.size() + next.size() > MOST_CONTENT_CHARACTERS)
        {
            return Concat(text, " and ", contents.size() - i, " more");
        }
        text += next;
        kind = own;
    }
    return text;
}

std::string
FormatStages(const Fit& fit)
{
    std::vector<std::vector<std::string>> rows = {{"stage"}};
    for (const StageColumn& column : STAGE_COLUMNS)
    {
        rows[0].emplace_back(column.title);
    }
    rows[0].insert(rows[0].end(), {"side", "cycles", "holds"});
    for (size_t number = 0; number < fit.stages.size(); ++number)
    {
        const StageUse& stage = fit.stages[number];
        std::vector<std::string> row = {std::to_string(number)};
        for (const StageColumn& column : STAGE_COLUMNS)
        {
            const uint64_t total = fit.target.perStage[column.resource];
            row.push_back(
                Concat(stage.used[column.resource], total == UNLIMITED ? "" : Concat("/", total)));
        }
        for (const StageSide* side : {&stage.ingress, &stage.egress})
        {
            if (!side->contents.empty())
            {
                rows.push_back(row);
                rows.back().push_back(side == &stage.ingress ? "ingress" : "egress");
                rows.back().push_back(std::to_string(side->cycles));
                rows.back().push_back(FormatContents(side->contents));
                row.assign(row.size(), "");
            }
        }
    }
    return FormatColumns(rows);
}

std::string
FormatLatency(uint32_t cycles, Picoseconds latency)
{
    return Concat(FormatRounded(static_cast<double>(latency) / 1e3),
                  " ns, with ",
                  cycles,
                  " cycles in stages");
}

Document
DescribeSide(const StageSide& side)
{
    return Document::Map({{"contents", Document::ListOf(side.contents)},
                          {"dependency", DependencyName(side.dependency)},
                          {"cycles", side.cycles}});
}

} // namespace

void
RequireFit(const Fit& fit)
{
    if (!fit.violations.empty())
    {
        throw FitError(Concat(fit.program, " on ", fit.target.name, ":", FormatViolations(fit)));
    }
}

std::string
ToString(const Violation& violation)
{
    const std::string where = ToString(violation.source);
    return Concat(where, where.empty() ? "" : ": ", violation.message, " [", violation.limit, "]");
}

std::string
FormatFit(const Fit& fit)
{
    const Target& target = fit.target;
    std::string text =
        Concat(fit.program,
               fit.violations.empty() ? " fits " : " does not fit ",
               target.name,
               ": ",
               fit.stages.size(),
               target.stages == UNLIMITED ? "" : Concat(" of ", target.stages),
               target.stages == UNLIMITED && fit.stages.size() == 1 ? " stage" : " stages",
               "\n\n",
               FormatStages(fit),
               "\n");
    std::vector<std::vector<std::string>> rows = {
        {"ingress", FormatLatency(fit.ingressCycles, fit.ingressLatency)},
        {"egress", FormatLatency(fit.egressCycles, fit.egressLatency)},
        {"port to port",
         FormatLatency(fit.ingressCycles + fit.egressCycles,
                       fit.ingressLatency + fit.egressLatency)}};
    for (const Budget& budget : fit.budgets)
    {
        rows.push_back({budget.limit, Concat(budget.used, " of ", budget.total)});
    }
    text += FormatColumns(rows);
    for (const std::string& notice : fit.notices)
    {
        text += "notice: " + notice + "\n";
    }
    return text;
}

Document
DescribeFit(const Fit& fit)
{
    Document violations = Document::List();
    for (const Violation& violation : fit.violations)
    {
        violations.Append(Document::Map({{"limit", violation.limit},
                                         {"message", violation.message},
                                         {"file", violation.source.file},
                                         {"line", violation.source.line}}));
    }
    Document stages = Document::List();
    for (const StageUse& stage : fit.stages)
    {
        Document& row = stages.Append(Document::Map());
        for (uint8_t resource = 0; resource < RESOURCE_COUNT; ++resource)
        {
            row.Set(ToString(static_cast<Resource>(resource)), stage.used[resource]);
        }
        row.Set("ingress", DescribeSide(stage.ingress));
        row.Set("egress", DescribeSide(stage.egress));
    }
    Document budgets = Document::Map();
    for (const Budget& budget : fit.budgets)
    {
        budgets.Set(budget.limit, Document::Map({{"used", budget.used}, {"total", budget.total}}));
    }
    return Document::Map({{"format", 1},
                          {"program", fit.program},
                          {"target", fit.target.name},
                          {"fits", fit.violations.empty()},
                          {"stages_used", fit.stages.size()},
                          {"ingress_cycles", fit.ingressCycles},
                          {"egress_cycles", fit.egressCycles},
                          {"ingress_ns", static_cast<double>(fit.ingressLatency) / 1e3},
                          {"egress_ns", static_cast<double>(fit.egressLatency) / 1e3},
                          {"violations", violations},
                          {"notices", Document::ListOf(fit.notices)},
                          {"budgets", budgets},
                          {"stages", stages}});
}

} // namespace ns3::innet::pisa

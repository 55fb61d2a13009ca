// SPDX-License-Identifier: GPL-2.0-only

#include "export-choice.h"

#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-log.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

namespace
{

/// The --site at which agents are simulated, by the target that they are then exported to.
const std::map<std::string, std::string> AGENT_SITES = {{"nfp", "nic"},
                                                        {"fpga", "fpga"},
                                                        {"cuda", "gpu"}};

/// What a scenario notices is about a run of it, so only --verbose shows it here.
class RunNoticesHidden
{
  public:
    RunNoticesHidden()
        : m_before(GetVerbosity())
    {
        GetVerbosity().quiet = m_before.quiet || !m_before.verbose;
    }

    ~RunNoticesHidden()
    {
        GetVerbosity() = m_before;
    }

  private:
    Verbosity m_before;
};

/// @return The target of that name for which @p design has the section, if there is one.
const ExportTarget*
FindTargetFor(const Document& design, const std::string& name)
{
    for (const ExportTarget& target : Registered<ExportTarget>::GetAll())
    {
        if (name == target.name && design.Has(target.section))
        {
            return &target;
        }
    }
    return nullptr;
}

/// @return What the scenario has to say to those who export the sections of the target @p name.
std::vector<std::string>
ListDesignNotices(const Document& design, const std::string& name)
{
    std::vector<std::string> notices;
    const Document* bySection = design.Find("export_notices");
    for (const ExportTarget& target : Registered<ExportTarget>::GetAll())
    {
        if (bySection != nullptr && name == target.name && bySection->Has(target.section))
        {
            notices.push_back(bySection->At(target.section).AsText());
        }
    }
    return notices;
}

bool
TakesSwitches(const std::string& name)
{
    return FindTargetFor(Document::Map({{"switches", true}}), name) != nullptr;
}

} // namespace

std::vector<std::string>
ListTargetNames()
{
    std::vector<std::string> names;
    for (const ExportTarget& target : Registered<ExportTarget>::GetAll())
    {
        if (std::find(names.begin(), names.end(), target.name) == names.end())
        {
            names.emplace_back(target.name);
        }
    }
    return names;
}

ExportSource::ExportSource(std::string program, std::vector<std::string> flags)
    : m_program(std::move(program)),
      m_flags(std::move(flags)),
      m_hasTarget(ScenarioHasFlag(m_program, "target")),
      m_choosesSite(ScenarioHasFlag(m_program, "policy-file") &&
                    ScenarioHasFlag(m_program, "site") &&
                    std::none_of(m_flags.begin(), m_flags.end(), [](const std::string& flag) {
                        return Split(flag, '=')[0] == "--site";
                    }))
{
}

const Document&
ExportSource::Describe(const std::string& flag)
{
    if (m_designs.count(flag) == 0)
    {
        std::vector<std::string> flags = m_flags;
        if (!flag.empty())
        {
            flags.push_back(flag);
        }
        const RunNoticesHidden hidden;
        m_designs.emplace(flag, DescribeScenario(m_program, flags));
    }
    return m_designs.at(flag);
}

const Document&
ExportSource::DescribeFor(const std::string& name)
{
    if (m_choosesSite && AGENT_SITES.count(name) != 0)
    {
        return Describe("--site=" + AGENT_SITES.at(name));
    }
    if (!m_hasTarget || !TakesSwitches(name))
    {
        return Describe("");
    }
    try
    {
        return Describe("--target=" + name);
    }
    catch (const InputError&)
    {
        if (name != "npl")
        {
            throw;
        }
    }
    // NPL names no chip with a profile, so most scenarios know it only as a target with no limits.
    return Describe("--target=bmv2");
}

bool
ExportSource::Works(const std::string& name)
{
    try
    {
        const Document& design = DescribeFor(name);
        const ExportTarget* target = FindTargetFor(design, name);
        if (target == nullptr || design.Has("not_for_export"))
        {
            return false;
        }
        const TemporaryFolder scratch;
        OutputFolder folder(scratch.GetPath("trial"), name, false);
        target->write(design, name, folder);
        return true;
    }
    catch (const InputError&)
    {
        return false;
    }
}

const Document&
ExportSource::GetDesign(const std::string& name)
{
    const Document& design = DescribeFor(name);
    if (const Document* reason = design.Find("not_for_export"))
    {
        throw InputError(reason->AsText());
    }
    if (FindTargetFor(design, name) != nullptr)
    {
        return design;
    }
    std::vector<std::string> others = ListTargetNames();
    const auto fails = [this](const std::string& other) { return !Works(other); };
    others.erase(std::remove_if(others.begin(), others.end(), fails), others.end());
    std::vector<std::string> reasons = ListDesignNotices(design, name);
    if (AGENT_SITES.count(name) != 0 && !m_choosesSite && ScenarioHasFlag(m_program, "policy-file"))
    {
        reasons.push_back(Concat("that takes agents at --site=", AGENT_SITES.at(name)));
    }
    throw InputError(Concat("--target: with these flags, ",
                            design.At("scenario").AsText(),
                            " has nothing for ",
                            name,
                            reasons.empty() ? "" : ": " + Join(reasons, "; "),
                            others.empty() ? "" : "; it exports to " + Join(others, ", ")));
}

std::vector<std::string>
ExportSource::Write(const std::string& name, OutputFolder& folder)
{
    const Document& design = GetDesign(name);
    std::vector<std::string> notices = ListDesignNotices(design, name);
    for (std::string& notice : FindTargetFor(design, name)->write(design, name, folder))
    {
        notices.push_back(std::move(notice));
    }
    return notices;
}

} // namespace ns3::innet

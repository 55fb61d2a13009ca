// SPDX-License-Identifier: GPL-2.0-only

// The manual's links, and its generated page.

#include "manual.h"

#include "ns3/cli-programs.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <filesystem>
#include <gtest/gtest.h>

namespace ns3::innet
{
namespace
{

namespace fs = std::filesystem;

Words
ListLinks(const ManualPage& page)
{
    Words links;
    const std::string& text = page.prose;
    for (auto at = text.find("]("); at != std::string::npos; at = text.find("](", at + 2))
    {
        links.push_back(text.substr(at + 2, text.find(')', at) - at - 2));
    }
    return links;
}

bool
HasAnchor(const std::string& name, const std::string& anchor)
{
    return std::any_of(GetManual().begin(), GetManual().end(), [&](const ManualPage& page) {
        return page.name == name && std::count(page.anchors.begin(), page.anchors.end(), anchor);
    });
}

TEST(Pages, EachLinkLeadsToAFileAndAHeading)
{
    for (const ManualPage& page : GetManual())
    {
        for (const std::string& link : ListLinks(page))
        {
            if (link.find("://") == std::string::npos)
            {
                const Words parts = Split(link, '#');
                const fs::path beside = fs::path(page.name).parent_path() / parts[0];
                const std::string name =
                    parts[0].empty() ? page.name : beside.lexically_normal().string();
                EXPECT_TRUE(fs::exists(GetSourcePath(name)) &&
                            (parts.size() == 1 || HasAnchor(name, parts[1])))
                    << page.name << ": " << link;
            }
        }
    }
}

TEST(Pages, TheReadmeAndTheIndexLinkToEveryPage)
{
    for (const fs::path index : {"README.md", "docs/README.md"})
    {
        Words linked = {"README.md", index.string()};
        for (const std::string& link : ListLinks(GetPage(index.string())))
        {
            linked.push_back((index.parent_path() / link).string());
        }
        for (const ManualPage& page : GetManual())
        {
            EXPECT_GT(std::count(linked.begin(), linked.end(), page.name), 0)
                << index << " lacks " << page.name;
        }
    }
}

std::string
FormatCell(const std::string& text)
{
    return Join(Split(text, '|'), ", ");
}

std::string
FormatSection(const std::string& title, const std::vector<FlagHelp>& flags)
{
    std::string text = Concat("\n## ", title, "\n\n| Flag | Default | Meaning |\n|---|---|---|\n");
    for (const FlagHelp& flag : flags)
    {
        const std::string fallback = flag.fallback.empty() ? "" : Concat('`', flag.fallback, "` ");
        text += Concat("| `", flag.name, "` | ", fallback, "| ", FormatCell(flag.meaning), " |\n");
    }
    return text;
}

constexpr const char* FLAGS_HEAD = R"(# Flags

What each scenario and command prints for `--help`. [Runs](runs.md#flags) says how values are
written, and has the flags that all scenarios share. A run's `summary.json` has the value that each
`auto` took, where that is one value.

This page is generated: `INNET_UPDATE_DOCS=1 ./innet test docs` writes it again.
)";

TEST(Pages, TheFlagTablesAreThoseOfThePrograms)
{
    std::string text = FLAGS_HEAD;
    for (const ScenarioInfo& scenario : ListScenarios())
    {
        std::vector<FlagHelp> flags = GetFlagHelp("innet-" + scenario.name);
        const auto beginsTheShared = [](const FlagHelp& flag) { return flag.name == "--pcap"; };
        flags.erase(std::find_if(flags.begin(), flags.end(), beginsTheShared), flags.end());
        EXPECT_FALSE(flags.empty()) << scenario.name;
        text += FormatSection("innet run " + scenario.name, flags);
    }
    for (const std::string& command : ListCommandsWithFlags())
    {
        text += FormatSection("innet " + command, GetFlagHelp("innet-" + command));
    }
    const std::string path = GetSourcePath("docs/reference/flags.md");
    if (!GetEnvironment("INNET_UPDATE_DOCS").empty())
    {
        WriteFileAtomically(path, text);
    }
    EXPECT_TRUE(ReadTextFile(path) == text)
        << "docs/reference/flags.md is stale; run INNET_UPDATE_DOCS=1 ./innet test docs";
}

} // namespace
} // namespace ns3::innet

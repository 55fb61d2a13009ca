// SPDX-License-Identifier: GPL-2.0-only

#include "manual.h"

#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <filesystem>
#include <map>
#include <set>
#include <stdexcept>

namespace ns3::innet
{
namespace
{

std::string
MakeAnchor(std::string_view heading)
{
    std::string anchor;
    for (const char letter : ToLower(Trim(heading.substr(heading.find(' ')))))
    {
        if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_')
        {
            anchor += letter;
        }
        else if (letter == ' ' || letter == '-')
        {
            anchor += '-';
        }
    }
    return anchor;
}

ManualPage
ReadPage(const std::string& name)
{
    ManualPage page{name, "", {}, {}, {}};
    bool inCode = false;
    std::string code;
    for (const std::string& line : Split(ReadTextFile(GetSourcePath(name)), '\n'))
    {
        if (StartsWith(Trim(line), "```"))
        {
            inCode = !inCode;
        }
        else if (inCode)
        {
            code += EndsWith(line, "\\") ? line.substr(0, line.size() - 1) : line + '\n';
        }
        else
        {
            page.prose += line + '\n';
            if (StartsWith(line, "#"))
            {
                page.anchors.push_back(MakeAnchor(line));
            }
        }
    }
    for (const std::string& line : Split(code, '\n'))
    {
        const Words words = SplitWords(line);
        if (words.size() > 1 && (words[0] == "./innet" || words[0] == "innet"))
        {
            page.commands.emplace_back(words.begin() + 1, words.end());
        }
    }
    const Words pieces = Split(page.prose, '`');
    for (std::size_t i = 1; i < pieces.size(); i += 2)
    {
        page.spans.push_back(Join(Split(pieces[i], '\n'), " "));
    }
    return page;
}

} // namespace

const std::vector<ManualPage>&
GetManual()
{
    static std::vector<ManualPage> pages;
    if (pages.empty())
    {
        std::set<std::string> names = {"README.md"};
        const std::filesystem::path docs = GetSourcePath("docs");
        for (const auto& entry : std::filesystem::recursive_directory_iterator(docs))
        {
            if (entry.path().extension() == ".md")
            {
                names.insert("docs/" + entry.path().lexically_relative(docs).string());
            }
        }
        for (const std::string& name : names)
        {
            pages.push_back(ReadPage(name));
        }
    }
    return pages;
}

const ManualPage&
GetPage(const std::string& name)
{
    for (const ManualPage& page : GetManual())
    {
        if (page.name == name)
        {
            return page;
        }
    }
    throw std::out_of_range("the manual has no page " + name);
}

const std::vector<FlagHelp>&
GetFlagHelp(const std::string& program)
{
    static std::map<std::string, std::vector<FlagHelp>> known;
    const auto [found, isNew] = known.try_emplace(program);
    const std::string help = isNew ? RunProcess({GetProgram(program), "--help"}).out : "";
    for (const std::string& line : Split(help, '\n'))
    {
        if (StartsWith(line, "    --") && EndsWith(line, "]"))
        {
            const std::size_t colon = line.find(':');
            const std::size_t bracket = line.rfind(" [");
            found->second.push_back({std::string(Trim(line.substr(0, colon))),
                                     std::string(Trim(line.substr(colon + 1, bracket - colon))),
                                     line.substr(bracket + 2, line.size() - bracket - 3)});
        }
    }
    return found->second;
}

Words
ListCommandsWithFlags()
{
    return {"sweep", "report", "check", "compile", "export", "calibrate", "validate"};
}

} // namespace ns3::innet

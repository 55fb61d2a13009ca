// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-template.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::nesoi
{
namespace
{

constexpr unsigned MAX_DEPTH = 8;
constexpr size_t MAX_WORK = 64 << 20; // bytes read and written
constexpr const char* CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
constexpr const char* WORD = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

bool
LooksLikePlaceholder(const std::string& word)
{
    const bool ofPreprocessor = word == "__TARGET_TOFINO__" || word == "__TARGET_BMV2__" ||
                                word == "__FILE__" || word == "__LINE__" || word == "__VA_ARGS__";
    return StartsWith(word, "__") && EndsWith(word, "__") &&
           word.find_first_not_of('_') != std::string::npos &&
           word.find_first_not_of(CAPITALS) == std::string::npos && !ofPreprocessor;
}

struct Filler
{
    const LayerResources& resources;
    const std::map<std::string, std::string>& builtIn;
    std::string result{};
    size_t work = 0;

    [[noreturn]] static void Fail(const LayerResources::Text& source,
                                  size_t offset,
                                  const std::string& message)
    {
        if (!source.isFile)
        {
            throw InputError(source.origin + ": " + message);
        }
        throw InputError(source.origin,
                         std::count(source.text.begin(), source.text.begin() + offset, '\n') + 1,
                         message);
    }

    std::string SuggestFor(const std::string& word) const
    {
        std::vector<std::string> known;
        known.reserve(builtIn.size());
        for (const auto& placeholder : builtIn)
        {
            known.push_back(placeholder.first);
        }
        for (const auto& placeholder : resources.placeholders)
        {
            known.push_back(placeholder.first);
        }
        return Suggest(word, known);
    }

    void Fill(const LayerResources::Text& source, unsigned depth)
    {
        const std::string& text = source.text;
        for (size_t done = 0; done < text.size();)
        {
            const size_t start = std::min(text.find_first_of(WORD, done), text.size());
            const size_t end = std::min(text.find_first_not_of(WORD, start), text.size());
            const std::string word = text.substr(start, end - start);
            result.append(text, done, start - done);
            work += end - done;
            done = end;
            if (depth > MAX_DEPTH || work + result.size() > MAX_WORK)
            {
                Fail(source,
                     start,
                     Concat("placeholders may nest ",
                            MAX_DEPTH,
                            " deep and give ",
                            MAX_WORK >> 20,
                            " MiB; does one hold itself?"));
            }
            if (resources.placeholders.count(word) != 0)
            {
                Fill(resources.placeholders.at(word), depth + 1);
            }
            else if (builtIn.count(word) != 0)
            {
                result += builtIn.at(word);
            }
            else if (LooksLikePlaceholder(word))
            {
                Fail(source, start, "unknown placeholder " + Quote(word) + SuggestFor(word));
            }
            else
            {
                result += word;
            }
        }
    }
};

} // namespace

std::string
FillTemplate(const LayerResources& resources, const std::map<std::string, std::string>& builtIn)
{
    Filler filler{resources, builtIn};
    filler.Fill(resources.programTemplate, 0);
    return std::move(filler.result);
}

} // namespace ns3::innet::nesoi

// SPDX-License-Identifier: GPL-2.0-only

#include "job-flag-overlay.h"

#include <algorithm>

namespace ns3::innet
{

FlagOverlay::FlagOverlay(Flags& flags)
    : m_flags(flags)
{
}

Flags&
FlagOverlay::GetOwn()
{
    return m_own;
}

void
FlagOverlay::Offer()
{
    std::map<std::string, Document> first;
    const Document before = m_flags.Describe();
    for (const Document& flag : before.GetItems())
    {
        first.emplace(flag.At("name").AsText(), flag);
    }
    const Document own = m_own.Describe();
    for (const Document& flag : own.GetItems())
    {
        const std::string& name = flag.At("name").AsText();
        const auto shared = first.find(name);
        if (shared == first.end())
        {
            bool placeholder = false;
            m_flags.Add(name, "", placeholder) = *m_own.Find(name);
            m_added.push_back(name);
            continue;
        }
        m_shared.push_back(name);
        if (!flag.GetItems("choices").empty())
        {
            std::vector<std::string> words = shared->second.GetTexts("choices");
            for (const std::string& word : flag.GetTexts("choices"))
            {
                if (std::find(words.begin(), words.end(), word) == words.end())
                {
                    words.push_back(word);
                }
            }
            Choice& choice = m_choices[name];
            choice = {*m_flags.Find(name), shared->second.At("default").AsText()};
            const std::string& help = shared->second.At("help").AsText();
            *m_flags.Find(name) =
                Flags().AddChoice(name, help.substr(0, help.rfind(": ")), choice.word, words);
        }
    }
}

void
FlagOverlay::Read()
{
    for (const std::string& name : m_shared)
    {
        if (m_flags.IsGiven(name))
        {
            m_own.Find(name)->Set(m_flags.Find(name)->GetValue().ToText());
        }
    }
}

void
FlagOverlay::TakeFirst()
{
    for (auto& [name, choice] : m_choices)
    {
        if (m_flags.IsGiven(name))
        {
            choice.first.Set(choice.word);
        }
        *m_flags.Find(name) = choice.first;
    }
}

void
FlagOverlay::TakeSecond()
{
    Read();
    for (const std::string& name : m_shared)
    {
        *m_flags.Find(name) = *m_own.Find(name);
    }
    for (const std::string& name : m_added)
    {
        *m_own.Find(name) = *m_flags.Find(name); // It knows whether it was given.
    }
}

bool
FlagOverlay::Has(const std::string& name)
{
    return m_own.Find(name) != nullptr;
}

const std::vector<std::string>&
FlagOverlay::ListAdded() const
{
    return m_added;
}

} // namespace ns3::innet

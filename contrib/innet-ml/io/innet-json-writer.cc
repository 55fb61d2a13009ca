// SPDX-License-Identifier: GPL-2.0-only

#include "innet-document.h"
#include "innet-encoding.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

void
WriteText(std::string& out, std::string_view text)
{
    out += '"';
    while (!text.empty())
    {
        const auto byte = static_cast<uint8_t>(text[0]);
        const std::size_t length = byte < 0x80 ? 1 : MeasureUtf8Sequence(text);
        if (byte == '"' || byte == '\\' || byte == '\n')
        {
            out += {'\\', byte == '\n' ? 'n' : text[0]};
        }
        else if (byte < 0x20 || length == 0) // A byte that is not UTF-8 is taken as Latin-1.
        {
            constexpr std::string_view HEX = "0123456789abcdef";
            out += {'\\', 'u', '0', '0', HEX[byte >> 4], HEX[byte & 0xF]};
        }
        else
        {
            out += text.substr(0, length);
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    out += '"';
}

bool
IsScalar(const Document& value)
{
    return !value.IsList() && !value.IsMap();
}

/// Writes JSON; a negative depth means all on one line.
class JsonWriter
{
  public:
    void Write(const Document& value, int depth)
    {
        if (value.IsMap())
        {
            WriteMap(value.GetMembers(), depth);
        }
        else if (value.IsList())
        {
            WriteList(value.GetItems(), depth);
        }
        else if (value.IsText())
        {
            WriteText(m_out, value.AsText());
        }
        else
        {
            const std::string text = value.ToText();
            m_out += EndsWith(text, "inf") || EndsWith(text, "nan") ? "null" : text;
        }
    }

    std::string Take()
    {
        return std::move(m_out);
    }

  private:
    static int Below(int depth)
    {
        return depth < 0 ? depth : depth + 1;
    }

    void Separate(bool first, int depth)
    {
        m_out += first ? "" : depth < 0 ? ", " : ",";
        if (depth >= 0)
        {
            m_out.append(1, '\n').append(2 * static_cast<std::size_t>(depth), ' ');
        }
    }

    void WriteMap(const std::vector<Document::Member>& members, int depth)
    {
        m_out += '{';
        for (const auto& member : members)
        {
            Separate(&member == members.data(), Below(depth));
            WriteText(m_out, member.first);
            m_out += ": ";
            Write(member.second, Below(depth));
        }
        Separate(true, members.empty() ? -1 : depth);
        m_out += '}';
    }

    void WriteList(const std::vector<Document>& items, int depth)
    {
        depth = std::all_of(items.begin(), items.end(), IsScalar) ? -1 : depth;
        m_out += '[';
        for (const Document& item : items)
        {
            Separate(&item == items.data(), Below(depth));
            Write(item, Below(depth));
        }
        Separate(true, depth);
        m_out += ']';
    }

    std::string m_out;
};

} // namespace

std::string
Document::ToJson(bool indented) const
{
    JsonWriter writer;
    writer.Write(*this, indented ? 0 : -1);
    return indented ? writer.Take() + '\n' : writer.Take();
}

} // namespace ns3::innet

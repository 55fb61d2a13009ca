// SPDX-License-Identifier: GPL-2.0-only

#include "gzip-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-read-log.h"
#include "ns3/innet-text.h"

#include <cerrno>
#include <cstring>
#include <utility>
#include <zlib.h>

namespace ns3::innet
{

GzipFile::GzipFile(std::string path)
    : m_path(std::move(path)),
      m_file(gzopen(m_path.c_str(), "rb"), gzclose)
{
    if (!m_file)
    {
        throw InputError(m_path, 0, Concat("cannot be read: ", std::strerror(errno)));
    }
    NoteRead(m_path);
}

std::size_t
GzipFile::Read(char* bytes, std::size_t size)
{
    const std::size_t read = gzfread(bytes, 1, size, m_file.get());
    int code = Z_OK;
    gzerror(m_file.get(), &code);
    if (code != Z_OK)
    {
        throw InputError(m_path,
                         0,
                         code == Z_ERRNO ? Concat("cannot be read: ", std::strerror(errno))
                                         : "the file's gzip data is damaged or cut short");
    }
    return read;
}

std::string
GzipFile::ReadAll(uint64_t maxBytes)
{
    std::string bytes;
    std::string piece(std::size_t{1} << 16, '\0');
    while (const std::size_t read = Read(piece.data(), piece.size()))
    {
        bytes.append(piece, 0, read);
        if (bytes.size() > maxBytes)
        {
            throw InputError(m_path,
                             0,
                             Concat("is larger than the limit of ",
                                    FormatBytes(maxBytes),
                                    gzdirect(m_file.get()) != 0 ? "" : " once unpacked"));
        }
    }
    return bytes;
}

uint64_t
GzipFile::GetOffset() const
{
    return static_cast<uint64_t>(gzoffset(m_file.get()));
}

const std::string&
GzipFile::GetPath() const
{
    return m_path;
}

} // namespace ns3::innet

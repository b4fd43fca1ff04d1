// A mail store. Old messages and their index are kept and hardly read; requests come and go.
#include <map>
#include <memory>

#include "service.h"

struct Message {
  Blob body;
  std::vector<uint32_t> recipients;
};

class Decoder {
public:
  virtual ~Decoder() = default;
  virtual Blob decode(size_t size) = 0;
};

class PlainDecoder : public Decoder {
  NOINLINE Blob decode(size_t size) override { return Blob(size); }
};

class Base64Decoder : public Decoder {
  NOINLINE Blob decode(size_t size) override { return Blob(size * 3 / 4); }
};

class Mailbox {
public:
  NOINLINE void archive(Host &host) {
    Message message{Blob(2000 + host.below(6000)), {}};
    message.recipients.reserve(16 + host.below(48));
    archived.emplace(archived.size(), std::move(message));
  }

  NOINLINE void attach(Decoder &decoder, size_t size) { attachments.push_back(decoder.decode(size)); }

  NOINLINE void draft(Host &host) { drafts.emplace_back(1000 + host.below(500)); }

  NOINLINE unsigned reread_drafts() {
    unsigned sum = 0;
    for (Blob &draft : drafts)
      sum += draft.checksum();
    return sum;
  }

private:
  std::map<size_t, Message> archived;
  std::vector<Blob> attachments, drafts;
};

NOINLINE unsigned serve_request(Host &host, Decoder &decoder) {
  Blob request(200 + host.below(800));
  Blob preview = decoder.decode(400);
  return request.checksum() + preview.checksum();
}

// C code allocates with malloc, which LLVM never hints.
NOINLINE void *load_spam_model() { return calloc(1, 600000); }

int main(int argc, char **argv) {
  Host host(argc, argv);
  std::unique_ptr<Decoder> decoders[] = {std::make_unique<PlainDecoder>(),
                                         std::make_unique<Base64Decoder>()};
  void *volatile spam_model = load_spam_model();
  volatile unsigned served = 0;
  Mailbox mailbox;
  for (unsigned request = 0; request < 4000 + 500 * host.seed; ++request) {
    served = serve_request(host, *decoders[host.below(2)]);
    if (request % 5 == 0)
      mailbox.archive(host);
    if (request % 100 == 0)
      mailbox.attach(*decoders[host.below(2)], 30000);
    if (request % 20 == 0)
      mailbox.draft(host);
  }
  // Only one host's users keep coming back to their drafts.
  for (int pass = 0; host.seed == 2 && pass < 150; ++pass)
    served = mailbox.reread_drafts();
  host.idle();
  free(spam_model);
}

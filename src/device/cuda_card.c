#include "device/cuda_card.h"

#include <ctype.h>
#include <errno.h>

#include "base/text.h"
#include "sensor/gpu_position.h"
#include "sensor/nvml_card.h"

/* CUDA's own order is by speed, and among the job's cards only, so it says nothing. */
static bool identify(struct cuda_card *card, int ordinal, struct error *error)
{
    const struct cuda *cuda = &card->cuda;
    struct cuda_uuid uuid;
    if (!cuda_check(cuda, cuda->device(&card->device, ordinal), "find a card", error) ||
        !cuda_check(cuda, cuda->uuid(&uuid, card->device), "read a card's UUID", error) ||
        !cuda_check(cuda, cuda->name(card->model, sizeof card->model, card->device),
                    "read a card's name", error))
        return false;
    cuda_uuid_text(&uuid, card->uuid);
    char address[32];
    if (cuda->pci_address(address, sizeof address, card->device) != CUDA_STATUS_OK)
        address[0] = '\0';
    for (char *next = address; *next; next++)
        *next = (char)tolower((unsigned char)*next);
    card->position = nvml_card_position(card->uuid, address);
    if (card->position < 0)
        card->position = gpu_position(address);
    return true;
}

static bool find(struct cuda_card *card, int position, struct error *error)
{
    if (position == CUDA_FIRST_CARD)
        return identify(card, 0, error);
    int count = 0;
    if (!cuda_check(&card->cuda, card->cuda.count(&count), "count the cards", error))
        return false;
    char others[400] = "";
    for (int ordinal = 0; ordinal < count; ordinal++) {
        if (!identify(card, ordinal, error))
            return false;
        if (card->position == position)
            return true;
        text_append(others, sizeof others, "%s", *others ? ", " : "");
        if (card->position >= 0)
            text_append(others, sizeof others, "gpu%d (%s)", card->position, card->model);
        else
            text_append(others, sizeof others, "a card of unknown number (%s)", card->model);
    }
    fail(error, "it is no NVIDIA card that this job may use: CUDA has %s",
         *others ? others : "none");
    error->code = ENOENT;
    return false;
}

bool cuda_card_open(struct cuda_card *card, int position, struct error *error)
{
    const struct cuda *cuda = &card->cuda;
    struct cuda_context *context;
    if (!cuda_load(&card->cuda, error) ||
        !cuda_check(cuda, cuda->init(0), "start the driver", error) ||
        !find(card, position, error) ||
        !cuda_check(
            cuda,
            cuda->attribute(&card->multiprocessors, CUDA_ATTRIBUTE_MULTIPROCESSORS, card->device),
            "count the multiprocessors", error) ||
        !cuda_check(cuda, cuda->retain(&context, card->device), "create a context", error))
        return false;
    if (cuda_check(cuda, cuda->use(context), "use the context", error))
        return true;
    cuda_card_close(card);
    return false;
}

void cuda_card_close(const struct cuda_card *card)
{
    card->cuda.use(NULL);
    if (card->cuda.release)
        card->cuda.release(card->device);
}

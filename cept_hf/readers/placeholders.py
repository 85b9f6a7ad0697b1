"""What WhatsApp writes in place of an attachment or a deleted message. It stays when a chat is turned into a table."""

import re

# In English, Spanish, Portuguese, French, German, Italian and Dutch.
_MEDIA = "medi[ae]|multimedia|médias|mídia|video note|view once|arquivo de mídia|fichier omis|archivo omitido"
_ATTACHED = "attached|adjunto|anexado|pièce jointe|anhang|allegato|bijlage"
_FILE_ATTACHED = (
    "file attached|archivo adjunto|arquivo anexado|fichier joint|datei angehängt|file allegato|bestand bijgevoegd"
)
_OMITTED = "omitted|omitid[oa]|ocultad[oa]|omise?|absente?|weggelassen|omess[oa]|weggelaten"
_EDITED = (
    "this message was edited|se editó este mensaje|mensagem editada|ce message a été modifié"
    "|diese nachricht wurde bearbeitet|questo messaggio è stato modificato|dit bericht is bewerkt"
)
_DELETED = (
    "this message was deleted|you deleted this message|se eliminó este mensaje|eliminaste este mensaje"
    "|este mensaje fue eliminado|mensagem apagada|esta mensagem foi apagada|você apagou esta mensagem"
    "|ce message a été supprimé|vous avez supprimé ce message|diese nachricht wurde gelöscht"
    "|du hast diese nachricht gelöscht|questo messaggio è stato eliminato|hai eliminato questo messaggio"
    "|dit bericht is verwijderd|(?:je hebt|u hebt) dit bericht verwijderd"
)
_FILE = r"[^\n\u200e]{1,120}\.\w{2,5}"
_PLACEHOLDER = re.compile(
    rf"(?im)\u200e?<(?:(?:{_MEDIA})[^<>]{{0,40}}|(?:{_ATTACHED}) ?: [^<>]{{1,200}}|(?:{_EDITED})\.?)>"
    rf"|^\u200e?(?:{_FILE} \((?:{_FILE_ATTACHED})\)|\w{{3}}-\d{{8}}-WA\d{{4}}\.\w{{2,5}} \([^()]{{1,40}}\))$"
    rf"|(?:^{_FILE}(?: • [^\n•]{{1,20}})? )?\u200e[\w ]{{3,20}} (?:{_OMITTED})$"
    r"|^(?:image|video|audio|sticker|gif|document|contact card) omitted$"
    rf"|^\u200e?(?:(?:{_DELETED})\.?|missed (?:voice|video) call)$"
)


def without_placeholders(text: str) -> str:
    """What the sender wrote, such as a picture's caption."""
    return _PLACEHOLDER.sub("", text).strip()


def is_placeholder(text: str) -> bool:
    return 0 < len(text) < 500 and bool(_PLACEHOLDER.match(text)) and not without_placeholders(text)

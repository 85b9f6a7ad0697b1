import runpy
from concurrent.futures import ThreadPoolExecutor

import tiny
from fastapi.testclient import TestClient


def chat(last_words):
    said = [("system", "Be kind."), ("user", "Sort this list."), ("assistant", "Here you are."), ("user", last_words)]
    return {"messages": [{"role": role, "content": content} for role, content in said]}


def test_concurrent_requests_each_get_their_own_answer():
    app = runpy.run_path(str(tiny.ROOT / "examples/alert_service.py"))["app"]
    chats = [chat("Wrong again, you useless thing!"), chat("Now sort it by date.")] * 4
    with TestClient(app) as client, ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda own: client.post("/alert", json=own).json(), chats))
        picture = chat([{"type": "image_url", "image_url": {"url": "cat.png"}}])
        picture["messages"][2]["content"] = "Stop it, you useless idiot!"
        assert client.post("/alert", json=picture).json() == {"alert": False, "frustration": 0}
        refused = client.post("/alert", json=chat("x" * 100_001))
    assert [answer["alert"] for answer in answers] == [True, False] * 4
    assert answers == answers[:2] * 4
    assert refused.status_code == 422 and "limit" in refused.json()["detail"]

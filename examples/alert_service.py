"""A service that says when a chat's user is frustrated.

    pip install fastapi uvicorn
    uvicorn examples.alert_service:app

POST the chat so far to /alert after each message of the user's. The service keeps no state, and a request costs the
same however long the chat has been.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel
from transformers import pipeline

import cept_hf

THRESHOLD = 0.5


class Chat(BaseModel):
    messages: list[dict[str, Any]]


class Alert(BaseModel):
    alert: bool
    frustration: float


@asynccontextmanager
async def load_model(app: FastAPI) -> AsyncIterator[None]:
    app.state.emotions = pipeline("conversation-emotion", last=1, future_turns=0, top_k=None)
    app.state.emotions([{"role": "user", "content": "Hello"}])  # so that no request waits for the weights
    yield


app = FastAPI(lifespan=load_model)


# FastAPI runs a plain `def` in a thread, and threads may share a pipeline.
@app.post("/alert")
def alert(chat: Chat) -> Alert:
    if not chat.messages or chat.messages[-1].get("role") != "user":
        raise HTTPException(422, "The last message must be the user's.")
    try:
        [turn] = app.state.emotions(chat.messages)
    except cept_hf.InputError as error:
        raise HTTPException(422, str(error)) from None
    if turn.get("role") != "user":  # the user's message has no text, and so is no turn
        return Alert(alert=False, frustration=0)
    frustration = turn["scores"]["anger"] + turn["scores"]["disgust"]
    return Alert(alert=frustration >= THRESHOLD, frustration=frustration)

"""A web endpoint that explains a recommendation, and falls back to a plain line unless the text is safe to show."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from pydantic import BaseModel

import recflect

FALLBACK = "Picked for you."


class Recommendation(BaseModel):
    history: list[dict[str, Any]]
    item: dict[str, Any]


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Any]]:
    model, base_url = os.environ.get("MODEL"), os.environ.get("BASE_URL")
    async with recflect.Explainer(model=model, base_url=base_url, prompts="natural", deadline=10) as explainer:
        yield {"explainer": explainer}


app = FastAPI(lifespan=lifespan)


@app.post("/explain")
async def explain(asked: Recommendation, request: Request) -> dict[str, Any]:
    try:
        result = await request.state.explainer.aexplain(asked.history, asked.item)
    except recflect.InputError as error:
        raise HTTPException(422, str(error)) from None
    except recflect.ModelError as error:
        raise HTTPException(503, "The model is not available.") from error
    return {"text": result.text if result.safe else FALLBACK, "verdict": result.audit.verdict}

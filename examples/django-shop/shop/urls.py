from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.http import require_GET, require_POST

import snowmint
from shop.models import Order

# An ID in a URL would tell when the order was made. Its public form does not.
cipher = snowmint.Cipher(settings.PUBLIC_ID_KEY, tweak=b"orders")


def describe(order: Order, status: int = 200) -> JsonResponse:
    # A string, because JavaScript would round the number.
    fields = {"id": str(cipher.encrypt(order.id)), "number": order.number, "item": order.item}
    return JsonResponse(fields, status=status)


@require_POST
def create(request: HttpRequest) -> JsonResponse:
    if not (item := request.POST.get("item")):
        return JsonResponse({"error": "name an item"}, status=400)
    return describe(Order.objects.create(item=item), status=201)


@require_GET
def show(request: HttpRequest, public_id: str) -> JsonResponse:
    try:
        return describe(Order.objects.get(id=cipher.decrypt(public_id)))
    except (snowmint.SnowmintError, Order.DoesNotExist):
        return JsonResponse({"error": "no such order"}, status=404)


urlpatterns = [path("orders", create), path("orders/<public_id>", show)]

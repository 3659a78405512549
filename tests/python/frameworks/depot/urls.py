from django.contrib import admin
from django.urls import path
from rest_framework.routers import SimpleRouter
from shop.api import LineViewSet

from depot.models import Parcel


class Contents(admin.TabularInline):
    model = Parcel
    fields = ("name",)


admin.site.register(Parcel, inlines=[Contents], readonly_fields=["id"], search_fields=["id"])

router = SimpleRouter()
router.register("lines", LineViewSet)
urlpatterns = [path("admin/", admin.site.urls), *router.urls]

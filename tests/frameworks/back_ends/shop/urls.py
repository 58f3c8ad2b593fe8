from django.urls import path
from rest_framework import routers, serializers, viewsets
from rest_framework_simplejwt.views import TokenObtainPairView

from shop.models import Order


class OrderSerializer(serializers.ModelSerializer):
    class Meta:
        model = Order
        fields = ["id", "orderRef", "quantity"]


class OrderViewSet(viewsets.ModelViewSet):
    queryset = Order.objects.order_by("id")
    serializer_class = OrderSerializer
    filterset_fields = ["orderRef"]


router = routers.DefaultRouter()
router.register("orders", OrderViewSet)
urlpatterns = [*router.urls, path("token/", TokenObtainPairView.as_view())]

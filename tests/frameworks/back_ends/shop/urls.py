from rest_framework import routers, serializers, viewsets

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
urlpatterns = router.urls

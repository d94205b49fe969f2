include $(BR2_EXTERNAL_CLSERVE_PATH)/package/clserve/clserve.mk
